"""What the actions of Admin, Wards share: the ward that they act on, and their audit."""

from typing import Any

from dash import Output, State
from dash.exceptions import PreventUpdate

from core.access.roles import check_name
from core.errors import AtlasError
from server import data

WARD = State("wards-ward", "value")
SAID = Output("wards-said", "children", allow_duplicate=True)
ON_A_PRESS: dict[str, Any] = {"role": "admin", "prevent_initial_call": True}


def named(ward: object) -> str:
    if not isinstance(ward, str):
        raise AtlasError("Name the ward first.")
    check_name(ward, "a ward")
    return ward


def pressed(clicks: int | None, ward: object) -> str:
    """A button that has only just been drawn calls its callback too."""
    if not clicks:
        raise PreventUpdate
    return data.wards().board(named(ward)).ward


def done(action: str, ward: str) -> str:
    data.record(action, ward)
    return f"{ward}: you {action}."
