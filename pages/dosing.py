"""Where a patient's SOFA is heading, and how the prediction moves with the doses."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
from dash import Input, Output, html, no_update

from components.dosing.course import course_figure
from components.dosing.evaluation import evaluation_view
from components.dosing.layout import EXTENTS, METHOD, TABS, Id, course_card, dose_cards
from components.dosing.readout import readout
from components.dosing.surface import reach, slices_figure, surface_figure
from components.dosing.words import (
    OUTCOME_NAMES,
    basis,
    choice_sentence,
    evidence_sentence,
    forecast_sentence,
)
from components.frame import Content
from components.graph import Figure
from core.analyses import dosing
from core.analyses.dosing import FLUID, RULE_SETTINGS, STEP_HOURS, VASOPRESSOR, Model, Settings
from core.analyses.evidence import Evaluation
from core.models import Task, fit_task
from pages.frame import AnalysisPage, ModelLook, Parts, control
from server import data


@dataclass(frozen=True)
class Dosing(ModelLook[Settings, Model]):
    outcome: str = control(Id.OUTCOME, "sofa_without_circulation", among=OUTCOME_NAMES)
    extent: str = control(Id.EXTENT, "near", among=EXTENTS)
    fluid: float | None = control(Id.FLUID, None, low=0, high=float(FLUID.levels[-1]))
    vasopressor: float | None = control(
        Id.VASOPRESSOR, None, low=0, high=float(VASOPRESSOR.levels[-1])
    )

    def fit_task(self) -> Task[Model]:
        """The rule's settings need no new training."""
        trained = self.settings.changed({n: getattr(self.adopted, n) for n in RULE_SETTINGS})
        return fit_task(data.workspace(), dosing.ANALYSIS, self.cohort, trained)

    @cached_property
    def model(self) -> Model:
        return replace(super().model, settings=self.settings)

    @property
    def hours(self) -> pd.DataFrame:
        return dosing.predict_stay(self.model, self.stay)

    def opening_stay(self) -> str:
        return dosing.example_stay(data.summary(self.cohort))

    def opening_hour(self) -> int:
        return dosing.example_hour(self.hours)


PAGE = AnalysisPage(
    dosing.ANALYSIS,
    Dosing,
    "/dosing",
    "Dosing",
    role="researcher",
    tabs=TABS,
    method=METHOD,
    research=True,
)
PAGE.move_hour_on_click(Id.COURSE)


@PAGE.layout
def layout(look: Dosing) -> Parts:
    explorer = [
        html.P(id=Id.ANSWER, className="answer"),
        PAGE.hour_bar(look, STEP_HOURS),
        dose_cards(look.outcome, look.extent, look.fluid, look.vasopressor),
        course_card(),
    ]
    return Parts(
        controls=[PAGE.picker(look)],
        panes={"explorer": explorer, "evaluation": [evaluation.layout()]},
    )


@PAGE.callback(
    Output(Id.ANSWER, "children"),
    Output(Id.COURSE, "figure"),
    Output(Id.BASIS, "children"),
    on=["stay", "hour"],
    tab="explorer",
)
def show_hour(look: Dosing) -> tuple[Content, Figure, str]:
    model, stay, hour = look.model, look.stay, look.hour
    forecast = forecast_sentence(stay, dosing.outlook(model, stay, hour), look.si)
    return (
        [html.Strong(f"Hour {hour}. {forecast} "), choice_sentence(look.hours.iloc[hour])],
        course_figure(look.hours, hour, model.explorer is not None, look.about, look.stay.anchor),
        basis(model, stay),
    )


@PAGE.callback(
    Output(Id.FLUID, "value"),
    Output(Id.VASOPRESSOR, "value"),
    Output(Id.DOSES, "hidden"),
    Output(Id.EVIDENCE, "children"),
    Output(Id.EVIDENCE, "className"),
    Output(Id.SURFACE, "figure"),
    Output(Id.SLICES, "figure"),
    Output(Id.READOUT, "children"),
    on=[
        "stay",
        "hour",
        "fluid",
        "vasopressor",
        "outcome",
        "extent",
        Input(Id.SURFACE, "clickData"),
    ],
    tab="explorer",
)
def show_doses(look: Dosing) -> tuple[object, ...]:
    moment = dosing.Moment.of(look.model, look.stay, look.hour)
    if moment is None:
        return None, None, True, *[no_update] * 5
    marks = dosing.named_doses(look.hours.iloc[look.hour])
    if point := look.clicked(Id.SURFACE):
        asked = point["x"], point["y"]
    elif look.fluid is None or look.vasopressor is None or look.fired("stay", "hour"):
        asked = marks.get("chosen", marks["present"])
    else:
        asked = look.fluid, look.vasopressor
    marks["yours"] = yours = dosing.on_grid(asked)
    ranges = reach(moment.surface, marks, look.extent == "whole")
    evidence = moment.explorer.evidence
    return (
        *yours,
        False,
        evidence_sentence(evidence),
        "note" if evidence.allows_gain else "notice",
        surface_figure(moment, look.outcome, marks, ranges, look.about),
        slices_figure(moment.slices(yours), look.outcome, yours, ranges, look.about),
        readout(moment.compared(marks), moment.surface),
    )


@PAGE.result(
    "evaluation",
    Dosing.evaluation_task,
    "Evaluate",
    waiting=[
        "This model has not been evaluated yet",
        "Five folds of patients, with nine rivals in each. It takes up to a few minutes.",
    ],
    tab="evaluation",
)
def evaluation(_look: Dosing, found: Evaluation[dosing.Details]) -> Content:
    return evaluation_view(found)
