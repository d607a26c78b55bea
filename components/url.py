"""The address holds the view, so that a link reopens it."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload
from urllib.parse import urlencode

import orjson
from dash import Input, Output, State, clientside_callback

Value = TypeVar("Value")
Default = TypeVar("Default")

COHORT = State("view-cohort", "data")
"""For a callback: the name of the chosen cohort."""
SI = State("view-si", "data")
"""For a callback: whether to show SI units."""


@dataclass(frozen=True)
class View:
    """What a page's address asks for. A value that makes no sense gives the default."""

    cohort: str
    si: bool = False
    query: Mapping[str, str] = field(default_factory=dict)

    @overload
    def text(self, name: str) -> str | None: ...
    @overload
    def text(self, name: str, default: Default) -> str | Default: ...
    def text(self, name: str, default: object = None) -> object:
        return self.query.get(name) or default

    def choice(self, name: str, allowed: Collection[Value], default: Default) -> Value | Default:
        return next((one for one in allowed if str(one) == self.query.get(name)), default)

    def number(
        self, name: str, default: Default, low: float = -math.inf, high: float = math.inf
    ) -> float | Default:
        """An int when it is whole."""
        value = self.json(name, None)
        if type(value) not in (int, float):
            return default
        value = min(max(value, low), high)
        return int(value) if value == int(value) else value

    def json(self, name: str, default: Any) -> Any:
        """A list, a dict or a flag that `keep_in_url` wrote."""
        try:
            value = orjson.loads(self.query.get(name, ""))
        except orjson.JSONDecodeError:
            return default
        return value if default is None or isinstance(value, type(default)) else default


def href(path: str, **query: object) -> str:
    """A flag or a list is written as JSON, as the page itself does. None is left out."""
    given = urlencode(
        {
            name: orjson.dumps(value) if isinstance(value, bool | list | dict) else value
            for name, value in query.items()
            if value is not None
        }
    )
    return f"{path}?{given}" if given else path


def keep_in_url(**controls: Input) -> None:
    """Write these controls into the address as they change. Call it at a page's top level."""
    names = orjson.dumps(list(controls)).decode()
    clientside_callback(
        f"(...values) => {{ atlas.remember({names}, values); }}",
        *controls.values(),
        prevent_initial_call=True,
    )


def redraw_after(*jobs_done: Input) -> None:
    """Ask for the page at this address again, once one of these jobs has ended well."""
    for done in jobs_done:
        clientside_callback(
            "done => { if (done) atlas.redraw(); }", done, prevent_initial_call=True
        )


def write_address(store_id: str) -> None:
    """Write what a store holds into the address as a page opens. None removes a name."""
    # Without an output, it would not run until the store changed.
    clientside_callback(
        "held => { atlas.remember(Object.keys(held), Object.values(held)); return null; }",
        Output(store_id, "clear_data"),
        Input(store_id, "data"),
    )
