"""One story across the analyses."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from dash import html

from core.analyses.interface import FittedModel
from core.records import Cohort

from ..navigation import page_link
from .bedside import Bedside, Item
from .panel import PatientPanel
from .words import ago

_NOT_READY = "Not ready yet."
CHAPTERS = {
    "warning": ("Early warning", "/validation"),
    "livemap": ("Distance from the reference zone", "/map"),
    "timelines": ("Pattern of care", "/timelines"),
    "family": ("Patients most alike", "/families"),
    "dosing": ("The next hours", "/dosing"),
}
_FORESEEN = {"warning": "The risk", "family": "The risk", "dosing": "The forecast"}


def panel_of(analysis: str, model: FittedModel, stay: Cohort, bedside: Bedside) -> PatientPanel:
    panel = import_module(f"components.{analysis}.patient_panel").panel
    more = {"recorded": bedside.recorded} if analysis == "warning" else {}
    found: PatientPanel = panel(model, stay, bedside.hour, bedside.si, bedside.limits, **more)
    if (lag := bedside.present.lag) and not found.alert:
        if analysis in _FORESEEN:
            unknown = f"{_FORESEEN[analysis]} is not known without recent data."
            return replace(found, summary=unknown, sofa_overlay=())
        found = replace(found, summary=f"As it stood {ago(lag)}: {found.summary}")
    if model.training.elsewhere:
        return replace(found, summary=f"{found.summary} The model was fitted elsewhere.")
    return found


def warning_line(panels: Mapping[str, PatientPanel], absent: Mapping[str, str]) -> Item:
    """The early warning, or why there is none."""
    if not (panel := panels.get("warning")):
        return Item("", f"Early-warning model: {absent.get('warning', _NOT_READY)}", "absent")
    if panel.alert:
        return Item(panel.summary, tone="worse")
    return Item("", f"Early-warning model: {panel.summary}")


def waiting_story() -> list[html.Div]:
    return [_without_panel(title, "Loading") for title, _ in CHAPTERS.values()]


def story(
    stay: Cohort,
    hour: int,
    panels: Mapping[str, PatientPanel],
    models: Mapping[str, FittedModel],
    absent: Mapping[str, str],
    cohort: str | None,
) -> list[Any]:
    """`absent` says why an analysis has no panel. `cohort` is where its own page has this stay."""
    patient_id = stay.stays.patient_id.iloc[0]
    chapters: list[Any] = []
    for analysis, (title, path) in CHAPTERS.items():
        if analysis not in panels:
            chapters.append(_without_panel(title, absent.get(analysis, _NOT_READY)))
            continue
        panel, training = panels[analysis], models[analysis].training
        own = (
            " This patient is among them." if cohort and patient_id in training.patient_ids else ""
        )
        basis: list[Any] = [html.P(training.summary + own, className="note")]
        if cohort:
            basis.append(page_link("Open the analysis", path, cohort))
        summary = html.Summary([html.H3(title), html.Span(panel.summary)])
        chapters.append(html.Details([summary, html.Div(panel.card), *basis], className="chapter"))
    known = f"From what was known at hour {hour}."
    return [*chapters, html.P(known, className="note")]


def _without_panel(title: str, why: str) -> html.Div:
    return html.Div([html.H3(title), html.P(why, className="absent")], className="chapter")
