"""The antibiotic policy, solved again while a reward moves."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from dash import ALL, Input, Output, State, clientside_callback, no_update
from dash.exceptions import PreventUpdate

from components.controls import listed
from components.frame import Child, Content
from components.graph import Figure
from components.patient_links import open_patient_on_click
from components.policy import layout as parts
from components.policy import patient
from components.policy.answer import Answer, Menus, answer, refusal
from components.policy.diagram import LIKELIEST
from components.policy.evaluation import evaluation_view
from components.policy.ids import BOX, SLIDER, Id
from components.policy.ranking import AUTOMATIC
from components.policy.words import belief_sentence
from components.states import empty
from components.url import href
from core.analyses import policy
from core.analyses.evidence import Evaluation
from core.analyses.policy import Model, PolicyEvidence, SavedScenarios, Scenario, Settings
from core.errors import AtlasError
from core.models import Task, evaluation_task
from core.pomdp import pomdp_text
from pages.frame import AnalysisPage, ModelLook, Parts, control
from server import data


@dataclass(frozen=True)
class PolicyLook(ModelLook[Settings, Model]):
    sliders: Mapping[str, object] | None = control(Id.SCENARIO, None, url=False, prop="data")
    compare: str = control(Id.REFERENCE, SavedScenarios.PAPER)
    left: str = control(Id.LEFT, AUTOMATIC)
    right: str = control(Id.RIGHT, AUTOMATIC)
    arrows: str = control(Id.SOURCE, LIKELIEST)
    name: str = control(Id.NAME, "", url=False)

    @cached_property
    def scenario(self) -> Scenario:
        """The sliders' once they have moved, else the link's, else the model's."""
        asked = self.sliders or self.view.json("scenario", None)
        return Scenario.read(asked) if asked else self.settings.scenario

    @property
    def saved(self) -> SavedScenarios:
        return SavedScenarios(data.workspace().saved)

    @property
    def track(self) -> policy.StayTrack:
        return policy.track_stay(self.model, self.stay)

    @property
    def menus(self) -> Menus:
        return Menus(self.left, self.right, self.arrows, self.compare)

    def opening_stay(self) -> str:
        return self.model.overview.neighbours.example_stay()

    def opening_hour(self) -> int:
        """The second review, when the first results are in."""
        return self.settings.step_hours

    def scenario_evaluation(self) -> Task[Evaluation[PolicyEvidence | None]]:
        """Rewards do not touch the classifiers, so other rewards are evaluated without them."""
        if self.scenario == self.settings.scenario:
            return self.evaluation_task()
        moved = replace(self.settings.under(self.scenario), forecast_hours=())
        return evaluation_task(data.workspace(), policy.ANALYSIS, self.cohort, moved)


def _todays_query(query: dict[str, str]) -> dict[str, str]:
    return {"arrows" if name == "from" else name: value for name, value in query.items()}


PAGE = AnalysisPage(
    policy.ANALYSIS,
    PolicyLook,
    "/policy",
    "Policy",
    role="researcher",
    tabs=parts.TABS,
    settings=("drugs", "infection", "step_hours", "fewest_patients"),
    method=parts.METHOD,
    research=True,
    earlier=_todays_query,
)
PAGE.move_hour_on_click(Id.COURSE)
open_patient_on_click(Id.SIMILAR)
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
clientside_callback(
    "(name, [paper]) => [`Delete “${name}” for everyone?`, name === paper.value]",
    Output(Id.DELETE, "value"),
    Output(Id.DELETE, "disabled"),
    Input(Id.REFERENCE, "value"),
    State(Id.REFERENCE, "options"),
)


@PAGE.layout
def layout(look: PolicyLook) -> Parts:
    model = look.model
    board: list[Child] = [
        empty(model.no_policy, "States, death and length of stay are shown below.")
    ]
    if model.policy:
        board = parts.board(model, look.scenario, look.menus, look.saved.names())
    hours = PAGE.hour_bar(look, look.settings.step_hours)
    return Parts(
        controls=[PAGE.picker(look)],
        choices={"drugs": {drug: drug for drug in model.overview.drugs}},
        panes={"explorer": parts.explorer(hours, board), "evaluation": [evaluation.layout()]},
    )


@PAGE.callback(
    Output(Id.BELIEF_WORDS, "children"),
    Output(Id.COURSE, "figure"),
    Output(Id.SIMILAR, "figure"),
    Output(Id.SIMILAR_WORDS, "children"),
    Output(Id.FORECAST, "children"),
    on=["stay", "hour"],
    tab="explorer",
)
def show_patient(look: PolicyLook) -> tuple[str, Figure, Figure, Content, Content]:
    track, hour = look.track, look.hour
    similar = track.similar(hour)
    return (
        f"Hour {hour}. {belief_sentence(track, hour)} ",
        patient.stay_figure(track, hour, look.si, look.about),
        patient.similar_figure(track, similar, hour, look.about),
        patient.similar_summary(look.cohort, similar),
        patient.forecast_view(track, hour, look.evaluation_task().result(), look.si),
    )


@PAGE.callback(
    Output(Id.ANSWERED, "data"),
    on=[Input(Id.ASKED, "data"), "tab", "stay", "hour", "compare", "left", "right", "arrows"],
)
def show_policy(look: PolicyLook) -> Answer:
    try:
        scenarios = look.scenario, look.saved.load(look.compare)
    except AtlasError as error:
        return refusal(error)
    own = PAGE.own_settings(look)
    link = href(PAGE.path, cohort=look.cohort, **own, scenario=look.scenario.document())
    worse = look.found_worse()
    return answer(look.track, look.hour, *scenarios, look.menus, worse, link, look.about)


@PAGE.callback(
    Output(Id.LOADED, "data"),
    on=[Input(Id.RESET, "n_clicks"), Input(Id.OPEN, "n_clicks")],
    prevent_initial_call=True,
)
def open_scenario(look: PolicyLook) -> dict[str, object]:
    if not look.fired(Id.RESET, Id.OPEN):
        raise PreventUpdate
    scenario = look.saved.load(look.compare if look.fired(Id.OPEN) else SavedScenarios.PAPER)
    return {
        "numbers": scenario.numbers(look.model.dynamics.framing.regimens.priced),
        "at": time.time(),
    }


@PAGE.callback(
    Output(Id.REFERENCE, "options"),
    Output(Id.REFERENCE, "value"),
    Output(Id.SAVED_WORDS, "children"),
    on=[Input(Id.SAVE, "n_clicks"), Input(Id.DELETE, "n_clicks")],
    prevent_initial_call=True,
)
def change_saved(look: PolicyLook) -> tuple[object, object, str]:
    saved, name = look.saved, look.name.strip()
    if look.fired(Id.SAVE):
        try:
            saved.save(name, look.scenario)
        except AtlasError as error:
            return no_update, no_update, f"Not saved. {error}"
        data.record(f"saved the scenario {name}")
        return listed(saved.names()), no_update, f"Saved “{name}”."
    if not look.fired(Id.DELETE):
        raise PreventUpdate
    saved.delete(look.compare)
    data.record(f"deleted the scenario {look.compare}")
    return listed(saved.names()), saved.PAPER, f"Deleted “{look.compare}”."


@PAGE.callback(
    Output(Id.FILE, "data"), on=[Input(Id.EXPORT, "n_clicks")], prevent_initial_call=True
)
def export(look: PolicyLook) -> dict[str, str]:
    if not look.fired(Id.EXPORT):
        raise PreventUpdate
    text = pomdp_text(look.model.solved(look.scenario).pomdp())
    data.exported(look.cohort, "the POMDP")
    name = f"antibiotic-policy-{look.cohort}.pomdp"
    return {"content": text, "filename": name, "type": "text/plain"}


# Not on the sliders, which are on the other tab, so that a move stays one request.
@PAGE.result(
    "evaluation",
    PolicyLook.scenario_evaluation,
    "Evaluate",
    waiting=[
        "Not evaluated yet under these rewards",
        "Five folds of patients. Up to a few minutes.",
    ],
    on=["tab", Input(Id.MOVED_LATE, "data")],
    tab="evaluation",
)
def evaluation(look: PolicyLook, found: Evaluation[PolicyEvidence | None]) -> Content:
    return evaluation_view(found, look.evaluation_task().result(), look.scenario == Scenario())
