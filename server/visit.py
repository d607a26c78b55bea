"""Who is being served, in this request or in the job that it started."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.access.roles import Identity
from core.store.workspace import Workspace

if TYPE_CHECKING:  # a job should not wait for the wards to be imported
    from core.ward.service import Wards


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    identity: Identity
    address: str
    wards: Wards | None = None
    """The live wards, which a job does not have."""

    def has_ward_page(self) -> bool:
        """A researcher sees no fed ward, so has one only while a ward is replayed or simulated."""
        if self.identity.role != "researcher" or self.wards is None:
            return True
        wards = self.wards.names().items()
        return any(self.identity.may_see_ward(name, origin == "fed") for name, origin in wards)


VISIT: ContextVar[Visit] = ContextVar("visit")
