"""What an analysis may know of the place where people's saved work is kept."""

from typing import Any, Protocol


class Documents(Protocol):
    """Small JSON documents by kind and name. A workspace's `saved` is one."""

    def get(self, kind: str, name: str, default: Any = None) -> Any: ...

    def put(self, kind: str, name: str, document: Any) -> None: ...

    def names(self, kind: str) -> list[str]: ...

    def all(self, kind: str) -> dict[str, Any]: ...

    def delete(self, kind: str, *names: str) -> None: ...
