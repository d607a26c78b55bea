"""The antibiotic policy, solved again while a reward moves."""

import time
from dataclasses import replace
from typing import Any

from dash import ALL, Input, Output, State, clientside_callback, ctx, dcc, html, no_update
from dash.exceptions import PreventUpdate

from components.frame import field, page_frame
from components.job import JobWidget
from components.patient_links import open_patient_on_click, patient_link, patient_picker, picker_id
from components.policy import layout as parts
from components.policy import patient
from components.policy.answer import answer, refusal
from components.policy.evaluation import accuracy_cards, policy_cards
from components.policy.ids import BOX, SLIDER, Id
from components.policy.layout import TABS
from components.policy.words import belief_sentence
from components.states import empty, lacks_data
from components.url import COHORT, SI, View, keep_in_url
from core.analyses import policy
from core.analyses.policy import Model, SavedScenarios, Scenario, Settings, StayTrack, track_stay
from core.errors import AtlasError
from core.models import evaluated, fitted, keep_settings, kept_settings, ready, ready_evaluation
from core.pomdp import pomdp_text
from core.progress import Progress, part_of
from core.validation import found_worse
from server import data
from server.jobs import job
from server.registry import callback, page

ROLE = "researcher"
FIT, EVALUATE = JobWidget("policy-fit"), JobWidget("policy-evaluate")
STAY, HOUR = Input(picker_id("policy"), "value"), Input(Id.HOUR, "value")
TAB, REFERENCE = Input(Id.TAB, "value"), Input(Id.REFERENCE, "value")
LEFT, RIGHT, SOURCE = (Input(id, "value") for id in (Id.LEFT, Id.RIGHT, Id.SOURCE))
SCENARIO = State(Id.ASKED, "data")


@page("/policy", "Policy", role=ROLE)
def layout(view: View) -> html.Div:
    workspace = data.workspace()
    kept, model = (
        kept_settings(workspace, "policy", view.cohort),
        ready(workspace, "policy", view.cohort),
    )
    if model is None:
        if needs := policy.lacks(data.dataset(view.cohort)):
            return page_frame("Policy", lacks_data(view.cohort, needs), research=True)
        waiting = empty("This cohort's model is not fitted yet", FIT.layout("Fit", start_now=True))
        settings = parts.settings_fields(kept, list(kept.drugs))
        return page_frame("Policy", waiting, settings=settings, research=True)
    scenario = Scenario.read(view.json("scenario", None) or kept.scenario.document())
    usual_stay, review = model.neighbours.example_review()
    stay = view.text("stay", usual_stay)
    course = track_stay(model, data.stay(view.cohort, stay))
    hour = _clamped(course, view.number("hour", review * kept.step_hours))
    board = [empty(model.no_policy, "States, death and length of stay are shown below.")]
    if model.policy:
        board = parts.policy_parts(model, scenario, view, SavedScenarios(workspace.saved).names())
    tab = view.choice("tab", TABS, "explorer")
    return page_frame(
        "Policy",
        *parts.panes(tab, parts.hour_bar(hour, len(course.beliefs) - 1), board, EVALUATE),
        dcc.Store(Id.ASKED, data=scenario.document()),
        controls=[
            field("View", dcc.RadioItems(TABS, tab, id=Id.TAB, inline=True)),
            field("Patient", patient_picker("policy", stay)),
        ],
        settings=[*parts.settings_fields(kept, list(model.drugs)), FIT.layout("Fit with these")],
        method=[html.P(paragraph) for paragraph in parts.METHOD],
        research=True,
    )


keep_in_url(tab=TAB, stay=STAY, hour=HOUR)
keep_in_url(left=LEFT, right=RIGHT, compare=REFERENCE, **{"from": SOURCE})
open_patient_on_click(Id.SIMILAR)
clientside_callback("done => { if (done) location.reload(); }", FIT.done, prevent_initial_call=True)
clientside_callback(
    "tab => [tab !== 'explorer', tab === 'explorer']",
    Output(Id.EXPLORER_PANE, "hidden"),
    Output(Id.EVALUATION_PANE, "hidden"),
    TAB,
)
clientside_callback(
    "(...values) => { atlasPolicy.moved(...values); }",
    Input({SLIDER: ALL}, "value"),
    Input({BOX: ALL}, "value"),
    Input(Id.LOADED, "data"),
    State(Id.DRUGS, "data"),
    State({SLIDER: ALL}, "min"),
    State({SLIDER: ALL}, "max"),
    prevent_initial_call=True,
)
clientside_callback("answer => { atlasPolicy.answered(answer); }", Input(Id.ANSWERED, "data"))


@job(
    FIT,
    *(State(id, "value") for id in (Id.CHOSEN_DRUGS, Id.INFECTION, Id.STEP, Id.FEWEST)),
    COHORT,
    role=ROLE,
)
def fit(progress: Progress, drugs: list, rule: str, step: int, fewest: int, cohort: str) -> None:
    workspace = data.workspace()
    chosen = {"drugs": tuple(drugs or ()), "step_hours": step, "fewest_patients": fewest}
    settings = replace(kept_settings(workspace, "policy", cohort), infection=rule, **chosen)
    fitted(workspace, "policy", cohort, settings, progress)
    keep_settings(workspace, "policy", cohort, settings)


@callback(
    Output(Id.HOUR, "value"),
    Output(Id.HOUR, "max"),
    STAY,
    Input(Id.EARLIER, "n_clicks"),
    Input(Id.LATER, "n_clicks"),
    Input(Id.COURSE, "clickData"),
    State(Id.HOUR, "value"),
    COHORT,
    role=ROLE,
    prevent_initial_call=True,
)
def move_hour(stay_id: str, _back: int, _on: int, click: dict, hour: int, cohort: str) -> tuple:
    course = _course(cohort, stay_id)
    if ctx.triggered_id == Id.COURSE:
        hour = click["points"][0]["x"]
    elif ctx.triggered_id in (Id.EARLIER, Id.LATER):
        step, hour = course.model.settings.step_hours, hour or 0
        hour = (hour // step + 1 if ctx.triggered_id == Id.LATER else (hour - 1) // step) * step
    return _clamped(course, hour or 0), max(len(course.beliefs) - 1, 1)


@callback(
    Output(Id.MOMENT, "data"),
    Output(Id.BELIEF_WORDS, "children"),
    Output(Id.PATIENT_LINK, "children"),
    Output(Id.COURSE, "figure"),
    Output(Id.SIMILAR, "figure"),
    Output(Id.SIMILAR_WORDS, "children"),
    Output(Id.FORECAST, "children"),
    HOUR,
    STAY,
    COHORT,
    SI,
    role=ROLE,
)
def show_patient(hour: int | None, stay_id: str, cohort: str, si: bool) -> tuple:
    course = _course(cohort, stay_id)
    hour = _clamped(course, hour or 0)
    belief, similar = course.beliefs[hour], course.similar(hour)
    evaluation = ready_evaluation(data.workspace(), "policy", cohort)
    return (
        {
            "belief": belief.tolist(),
            "suspected": bool(course.signs.suspected[hour]),
            "unwell": bool(course.unwell[hour]),
            "worse": found_worse(data.workspace(), "policy", cohort),
        },
        f"Hour {hour}. {belief_sentence(course, hour)} ",
        patient_link(cohort, stay_id, hour, "Open the patient page"),
        patient.stay_figure(course, hour, si),
        patient.similar_figure(course, similar, hour),
        patient.similar_summary(cohort, similar),
        patient.forecast_view(course, hour, evaluation, si),
    )


@callback(
    Output(Id.ANSWERED, "data"),
    Input(Id.ASKED, "data"),
    Input(Id.MOMENT, "data"),
    REFERENCE,
    LEFT,
    RIGHT,
    SOURCE,
    COHORT,
    role=ROLE,
)
def show_policy(
    asked: Any, moment: dict, name: str, left: str, right: str, source: str, cohort: str
) -> dict:
    model = _model(cohort)
    if moment is None:
        raise PreventUpdate
    try:
        scenario = Scenario.read(asked)
        reference = SavedScenarios(data.workspace().saved).load(name)
    except AtlasError as error:
        return refusal(error)
    return answer(model, cohort, scenario, (name, reference), moment, (left, right, source))


@callback(
    Output(Id.LOADED, "data"),
    Output(Id.REFERENCE, "options"),
    Output(Id.REFERENCE, "value"),
    Output(Id.SHELF_WORDS, "children"),
    *(Input(id, "n_clicks") for id in (Id.RESET, Id.OPEN, Id.SAVE, Id.DELETE)),
    State(Id.REFERENCE, "value"),
    State(Id.NAME, "value"),
    SCENARIO,
    State(Id.DRUGS, "data"),
    role=ROLE,
    prevent_initial_call=True,
)
def use_shelf(*values: Any) -> tuple:
    *_, chosen, typed, asked, drugs = values
    saved, name = SavedScenarios(data.workspace().saved), (typed or "").strip()
    if ctx.triggered_id == Id.SAVE:
        saved.save(name, Scenario.read(asked))
        data.record(f"saved the scenario {name}")
        return no_update, saved.names(), no_update, f"Saved “{name}”."
    if ctx.triggered_id == Id.DELETE:
        saved.delete(chosen)
        data.record(f"deleted the scenario {chosen}")
        return no_update, saved.names(), saved.PAPER, f"Deleted “{chosen}”."
    scenario = saved.load(chosen if ctx.triggered_id == Id.OPEN else saved.PAPER)
    return {"numbers": scenario.numbers(drugs), "at": time.time()}, no_update, no_update, None


@callback(
    Output(Id.FILE, "data"),
    Input(Id.EXPORT, "n_clicks"),
    SCENARIO,
    COHORT,
    role=ROLE,
    prevent_initial_call=True,
)
def export(_clicks: int, asked: Any, cohort: str) -> dict:
    text = pomdp_text(_model(cohort).solved(Scenario.read(asked)).pomdp())
    data.exported(cohort, "the POMDP")
    return {"content": text, "filename": "sepsis.pomdp", "type": "text/plain"}


@job(EVALUATE, SCENARIO, COHORT, role=ROLE)
def evaluate(progress: Progress, asked: Any, cohort: str) -> None:
    kept, moved = _evaluation_settings(cohort, asked)
    evaluated(data.workspace(), "policy", cohort, kept, part_of(progress, 0, 0.8))
    evaluated(data.workspace(), "policy", cohort, moved, part_of(progress, 0.8, 1))


@callback(
    Output(Id.VERDICT, "children"),
    Output(Id.EVALUATION, "children"),
    Output(Id.EVALUATING, "hidden"),
    TAB,
    EVALUATE.done,
    SCENARIO,
    COHORT,
    role=ROLE,
)
def show_evaluation(tab: str, _done: Any, asked: Any, cohort: str) -> tuple:
    if tab != "evaluation":
        raise PreventUpdate
    kept, moved = _evaluation_settings(cohort, asked)
    whole, own = (ready_evaluation(data.workspace(), "policy", cohort, s) for s in (kept, moved))
    if whole is None or own is None:
        return None, None, False
    rewards = "the paper's rewards" if moved.scenario == Scenario() else "the rewards you set"
    verdict = f"{own.verdict} (Under {rewards}.)" if own.details else own.verdict
    return (
        verdict,
        [*(policy_cards(own.details) if own.details else ()), *accuracy_cards(whole)],
        True,
    )


def _evaluation_settings(cohort: str, asked: Any) -> tuple[Settings, Settings]:
    """Rewards do not touch the classifiers, so other rewards are evaluated without them."""
    kept = kept_settings(data.workspace(), "policy", cohort)
    moved = kept.under(Scenario.read(asked))
    return kept, kept if moved == kept else replace(moved, forecast_hours=())


def _model(cohort: str) -> Model:
    model = ready(data.workspace(), "policy", cohort)
    if model is None:
        raise AtlasError("This cohort's policy has new settings. Reload the page.")
    return model


def _clamped(track: StayTrack, hour: float) -> int:
    return min(max(int(hour), 0), len(track.beliefs) - 1)


def _course(cohort: str, stay_id: str) -> StayTrack:
    return track_stay(_model(cohort), data.stay(cohort, stay_id))
