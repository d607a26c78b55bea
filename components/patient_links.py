"""Any patient drawn anywhere leads to that patient's page."""

from typing import Any

from dash import Input, clientside_callback, dcc, html

from .frame import Content
from .url import COHORT, href


def patient_href(cohort: str, stay_id: str, hour: int | None = None) -> str:
    return href("/patient", cohort=cohort, stay=stay_id, hour=hour)


def live_patient_href(ward: str, stay_id: str) -> str:
    return href("/patient", ward=ward, stay=stay_id)


def patient_link(
    cohort: str, stay_id: str, hour: int | None = None, text: Content = None
) -> html.A:
    address = patient_href(cohort, stay_id, hour)
    keeps: dict[str, Any] = {"data-keeps": "units"}
    return html.A(text or stay_id, href=address, className="inside", **keeps)


def open_patient_on_click(graph_id: str) -> None:
    """For a graph whose `customdata` is a stay id, or [stay id, hour, ...], at each point."""
    clientside_callback(
        "(at, cohort) => { atlas.openPatient(cohort, ...[at?.points[0].customdata].flat()); }",
        Input(graph_id, "clickData"),
        COHORT,
        prevent_initial_call=True,
    )


def picker_id(name: Any) -> dict[str, Any]:
    """For `Input(picker_id(name), "value")`."""
    return {"patient_picker": name}


def patient_picker(name: str, stay_id: str | None = None, clearable: bool = False) -> dcc.Dropdown:
    """Searches the chosen cohort on the server, so that its size does not matter."""
    return dcc.Dropdown(
        id=picker_id(name),
        options=[stay_id] if stay_id else [],
        value=stay_id,
        clearable=clearable,
        placeholder="Find a stay",
        className="patient-picker",
    )
