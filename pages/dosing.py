"""Where a patient's SOFA is heading, and how the prediction moves with the doses."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import Input, Output, State, clientside_callback, ctx, html, no_update
from dash.exceptions import PreventUpdate

from components.dosing import layout as parts
from components.dosing.course import course_figure
from components.dosing.evaluation import evaluation_view
from components.dosing.layout import TABS, Id
from components.dosing.readout import readout
from components.dosing.surface import reach, slices_figure, surface_figure
from components.dosing.words import basis, choice_sentence, evidence_sentence, forecast_sentence
from components.frame import field, page_frame
from components.job import JobWidget
from components.patient_links import patient_link, patient_picker, picker_id
from components.states import empty, lacks_data
from components.url import COHORT, SI, View, keep_in_url
from core.analyses import dosing
from core.models import evaluated, fitted, kept_settings, ready, ready_evaluation
from core.progress import Progress
from server import data
from server.jobs import job
from server.registry import callback, page

ROLE = "researcher"
TRAIN, EVALUATE = JobWidget("dosing-train"), JobWidget("dosing-evaluate")
STAY, HOUR = Input(picker_id("dosing"), "value"), Input(Id.HOUR, "value")
FLUID, VASOPRESSOR = Input(Id.FLUID, "value"), Input(Id.VASOPRESSOR, "value")
OUTCOME, EXTENT, TAB = (Input(id, "value") for id in (Id.OUTCOME, Id.EXTENT, Id.TAB))
RULE = {name: Input(parts.setting_id(name), "value") for name in dosing.RULE_SETTINGS}


@page("/dosing", "Dosing", role=ROLE)
def layout(view: View) -> html.Div:
    workspace = data.workspace()
    untrained = ready(workspace, "dosing", view.cohort) is None
    if untrained and (needs := dosing.lacks(data.dataset(view.cohort))):
        return page_frame("Dosing", lacks_data(view.cohort, needs), research=True)
    stay = view.text("stay") or dosing.example_stay(data.summary(view.cohort))
    data.stay(view.cohort, stay)  # an unknown stay fails here, as the whole page
    tab = view.choice("tab", TABS, "explorer")
    training = empty(
        "This cohort's model is not trained yet", TRAIN.layout("Train", start_now=untrained)
    )
    evaluating = empty(
        "This cohort has not been evaluated yet",
        html.P("Five folds of patients, with nine rivals in each. It takes up to a few minutes."),
        EVALUATE.layout("Evaluate"),
    )
    explorer = [
        html.P(id=Id.ANSWER, className="answer"),
        html.Div(training, id=Id.TRAINING, hidden=not untrained),
        html.Div(parts.explorer_parts(view), id=Id.FITTED, className="stack", hidden=untrained),
    ]
    evaluation = [
        html.P(id=Id.VERDICT, className="answer"),
        html.Div(evaluating, id=Id.EVALUATING, hidden=True),
        html.Div(id=Id.EVALUATION, className="stack"),
    ]
    return page_frame(
        "Dosing",
        html.Div(
            explorer, id=Id.EXPLORER_PANE, className="stack dosing-pane", hidden=tab != "explorer"
        ),
        html.Div(
            evaluation,
            id=Id.EVALUATION_PANE,
            className="stack dosing-pane",
            hidden=tab == "explorer",
        ),
        controls=[
            field("View", parts.switch(Id.TAB, TABS, tab)),
            field("Patient", patient_picker("dosing", stay)),
        ],
        settings=parts.settings_fields(view, kept_settings(workspace, "dosing", view.cohort)),
        method=[html.P(paragraph) for paragraph in parts.METHOD],
        research=True,
    )


keep_in_url(
    tab=TAB,
    stay=STAY,
    hour=HOUR,
    fluid=FLUID,
    vasopressor=VASOPRESSOR,
    outcome=OUTCOME,
    extent=EXTENT,
)
keep_in_url(**RULE)
clientside_callback(
    "tab => [tab !== 'explorer', tab === 'explorer']",
    Output(Id.EXPLORER_PANE, "hidden"),
    Output(Id.EVALUATION_PANE, "hidden"),
    TAB,
)


@job(TRAIN, COHORT, role=ROLE)
def train(progress: Progress, cohort: str) -> None:
    fitted(data.workspace(), "dosing", cohort, progress=progress)


@job(EVALUATE, COHORT, role=ROLE)
def evaluate(progress: Progress, cohort: str) -> None:
    evaluated(data.workspace(), "dosing", cohort, progress=progress)


@callback(
    Output(Id.HOUR, "value"),
    Output(Id.HOUR, "max"),
    Output(Id.TRAINING, "hidden"),
    Output(Id.FITTED, "hidden"),
    STAY,
    TRAIN.done,
    Input(Id.EARLIER, "n_clicks"),
    Input(Id.LATER, "n_clicks"),
    Input(Id.COURSE, "clickData"),
    State(Id.HOUR, "value"),
    COHORT,
    role=ROLE,
)
def move_hour(
    stay_id: str, _done: Any, _earlier: int, _later: int, click: dict, hour: int | None, cohort: str
) -> tuple:
    hours = dosing.predict_stay(_model(cohort), data.stay(cohort, stay_id))
    if hour is None or ctx.triggered_id == picker_id("dosing"):
        hour = dosing.example_hour(hours)
    elif ctx.triggered_id == Id.COURSE:
        hour = click["points"][0].get("customdata", click["points"][0]["x"])
    else:
        hour += {Id.EARLIER: -dosing.STEP_HOURS, Id.LATER: dosing.STEP_HOURS}.get(
            ctx.triggered_id, 0
        )
    return min(max(int(hour), 0), len(hours) - 1), max(len(hours) - 1, 1), True, False


@callback(
    Output(Id.ANSWER, "children"),
    Output(Id.LINK, "children"),
    Output(Id.COURSE, "figure"),
    Output(Id.BASIS, "children"),
    HOUR,
    *RULE.values(),
    STAY,
    COHORT,
    SI,
    role=ROLE,
)
def show_hour(hour: int | None, *others: Any) -> tuple:
    *rule, stay_id, cohort, si = others
    model, stay = _model(cohort, rule), data.stay(cohort, stay_id)
    hours = dosing.predict_stay(model, stay)
    now = _row(hours, hour)
    outlook = forecast_sentence(stay, dosing.outlook(model, stay, now.hour), si)
    return (
        [html.Strong(f"Hour {now.hour}. {outlook} "), choice_sentence(now)],
        patient_link(cohort, stay_id, now.hour, "Open the patient page"),
        course_figure(hours, now.hour, model.explorer is not None),
        basis(model, stay),
    )


@callback(
    Output(Id.FLUID, "value"),
    Output(Id.VASOPRESSOR, "value"),
    Output(Id.DOSES, "hidden"),
    Output(Id.EVIDENCE, "children"),
    Output(Id.EVIDENCE, "className"),
    Output(Id.SURFACE, "figure"),
    Output(Id.SLICES, "figure"),
    Output(Id.READOUT, "children"),
    HOUR,
    FLUID,
    VASOPRESSOR,
    Input(Id.SURFACE, "clickData"),
    OUTCOME,
    EXTENT,
    *RULE.values(),
    STAY,
    State(Id.DOSES, "hidden"),
    COHORT,
    role=ROLE,
)
def show_doses(
    hour: int | None,
    fluid: float | None,
    rate: float | None,
    click: dict,
    outcome: str,
    extent: str,
    *others: Any,
) -> tuple:
    *rule, stay_id, first_sight, cohort = others
    model, stay = _model(cohort, rule), data.stay(cohort, stay_id)
    now = _row(dosing.predict_stay(model, stay), hour)
    moment = dosing.Moment.of(model, stay, now.hour)
    if moment is None:
        return None, None, True, *[no_update] * 5
    marks, moved = dosing.named_doses(now), ctx.triggered_id in (Id.HOUR, picker_id("dosing"))
    if ctx.triggered_id == Id.SURFACE:
        yours = dosing.on_grid((click["points"][0]["x"], click["points"][0]["y"]))
    elif fluid is None or rate is None or (moved and not first_sight):
        yours = dosing.on_grid(marks.get("chosen", marks["present"]))
    else:
        yours = dosing.on_grid((fluid, rate))
    marks["yours"] = yours
    ranges, evidence = reach(moment.surface, marks, extent == "whole"), moment.explorer.evidence
    return (
        *yours,
        False,
        evidence_sentence(evidence),
        "note" if evidence.allows_gain else "dosing-warning",
        surface_figure(moment, outcome, marks, ranges),
        slices_figure(moment.slices(yours), outcome, yours, ranges),
        readout(moment.compared(marks), moment.surface),
    )


@callback(
    Output(Id.VERDICT, "children"),
    Output(Id.EVALUATION, "children"),
    Output(Id.EVALUATING, "hidden"),
    TAB,
    EVALUATE.done,
    COHORT,
    role=ROLE,
)
def show_evaluation(tab: str, _done: Any, cohort: str) -> tuple:
    if tab != "evaluation":
        raise PreventUpdate
    found = ready_evaluation(data.workspace(), "dosing", cohort)
    return (found.verdict, evaluation_view(found), True) if found else (None, None, False)


def _model(cohort: str, rule: list[Any] | None = None) -> dosing.Model:
    model = ready(data.workspace(), "dosing", cohort)
    if model is None:
        raise PreventUpdate
    changes = dict(zip(RULE, rule, strict=True)) if rule else {}
    return replace(model, settings=replace(model.settings, **changes))


def _row(hours: pd.DataFrame, hour: int | None) -> pd.Series:
    if hour is None:
        raise PreventUpdate
    return hours.iloc[min(max(int(hour), 0), len(hours) - 1)]
