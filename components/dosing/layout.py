"""The Dosing page's parts, before any result is drawn in them."""

from enum import StrEnum

from dash import dcc, html

from core.analyses.dosing import FLUID, RULE_SETTINGS, VASOPRESSOR, Settings

from ..frame import button, card, columns, field
from ..graph import graph
from ..url import View
from .words import DOSE_AXES, OUTCOME_NAMES


class Id(StrEnum):
    TAB = "dosing-tab"
    ANSWER = "dosing-answer"
    VERDICT = "dosing-verdict"
    TRAINING = "dosing-training"
    EXPLORER_PANE = "dosing-explorer-pane"
    EVALUATION_PANE = "dosing-evaluation-pane"
    EVALUATION = "dosing-evaluation"
    EVALUATING = "dosing-evaluating"
    FITTED = "dosing-fitted"
    HOUR = "dosing-hour"
    EARLIER = "dosing-earlier"
    LATER = "dosing-later"
    LINK = "dosing-link"
    DOSES = "dosing-doses"
    EVIDENCE = "dosing-evidence"
    OUTCOME = "dosing-outcome"
    EXTENT = "dosing-extent"
    SURFACE = "dosing-surface"
    FLUID = "dosing-fluid"
    VASOPRESSOR = "dosing-vasopressor"
    READOUT = "dosing-readout"
    SLICES = "dosing-slices"
    COURSE = "dosing-course"
    BASIS = "dosing-basis"


TABS = {"explorer": "Explorer", "evaluation": "Evaluation"}
EXTENTS = {"near": "Near the support", "whole": "All 10,000 doses"}
METHOD = (
    "The forecast uses only what was known at the hour shown. Five perceptrons, each trained on a "
    "bootstrap sample of patients, predict how the 24-hour SOFA will differ from what expiry of "
    "the window alone would leave. Intervals are calibrated on patients that they never saw.",
    "The explorer also takes the coming doses, and predicts the worst values of those 4 hours "
    "alone. It chooses by SOFA without circulation, since a vasopressor earns SOFA points and the "
    "lowest total would come from stopping it.",
    "A dose qualifies if similar patients received it, it is a bounded step from the present one, "
    "and the predicted lowest MAP is 65 or more. The present dose stays unless another is clearly "
    "better. With a MAP under 65 the vasopressor is never lowered, and it is never added to a "
    "good pressure.",
    "The explorer abstains, and draws no surface, while any value is critical. It never answers a "
    "MAP under 65 with the same doses or less.",
)


def switch(id: Id, options: dict[str, str], value: str) -> dcc.RadioItems:
    return dcc.RadioItems(options, value, id=id, inline=True)


def setting_id(name: str) -> str:
    return f"dosing-{name.replace('_', '-')}"


def settings_fields(view: View, kept: Settings) -> list:
    fields = []
    for name in RULE_SETTINGS:
        declared = kept.declared()[name]
        label, low, high = declared.label, declared.low, declared.high
        value = view.number(name, getattr(kept, name), low, high)
        box = dcc.Input(value, type="number", id=setting_id(name), debounce=True)
        fields.append(field(label, box, f"{low} to {high:,} {declared.unit}"))
    return [
        *fields,
        html.P(
            "These steer the Explorer tab at once. The evaluation uses the cohort's kept settings.",
            className="note",
        ),
    ]


def explorer_parts(view: View) -> list:
    """A slider with no value is set by the page's first callbacks."""
    hour = dcc.Slider(0, 10_000, 1, value=view.number("hour", None, 0), id=Id.HOUR, marks=None)
    steps = [
        button("← 4 h", Id.EARLIER, title="Four hours earlier"),
        field("Hour", hour),
        button("4 h →", Id.LATER, title="Four hours later"),
        html.Div(id=Id.LINK),
    ]
    outcome = view.choice("outcome", OUTCOME_NAMES, "sofa_without_circulation")
    switches = [
        field("Colour by", switch(Id.OUTCOME, OUTCOME_NAMES, outcome)),
        field("Show", switch(Id.EXTENT, EXTENTS, view.choice("extent", EXTENTS, "near"))),
    ]
    sliders = [
        field(
            DOSE_AXES[dose],
            dcc.Slider(0, top, spacing, value=view.number(dose, None, 0, top), id=id, marks=None),
        )
        for dose, id, top, spacing in (
            ("fluid", Id.FLUID, int(FLUID.levels[-1]), FLUID.spacing),
            ("vasopressor", Id.VASOPRESSOR, float(VASOPRESSOR.levels[-1]), VASOPRESSOR.spacing),
        )
    ]
    doses = [
        html.P(id=Id.EVIDENCE),
        columns(
            card(
                "The next 4 hours under each pair of doses",
                html.Div(switches, className="dosing-switches"),
                graph(
                    Id.SURFACE,
                    label="Predicted outcome by fluid and vasopressor",
                    height="max(330px, 38vh)",
                ),
                note="Grey: too few similar patients received these doses. Click to try a pair.",
            ),
            card(
                "Try other doses",
                *sliders,
                html.Div(id=Id.READOUT, role="status"),
                note="Each value is the worst of those 4 hours alone, so it can differ from the "
                "24-hour SOFA.",
            ),
            widths=(4, 3),
        ),
        card(
            "Slices through your doses",
            graph(Id.SLICES, label="Slices of the dose surface", height=360),
        ),
    ]
    return [
        html.Div(steps, className="panel dosing-steps"),
        html.Div(doses, id=Id.DOSES, className="stack", hidden=True),
        card(
            "Through the stay",
            graph(
                Id.COURSE,
                label="Forecast, and given and chosen doses, through the stay",
                height=440,
            ),
            note=html.Span(id=Id.BASIS),
        ),
    ]
