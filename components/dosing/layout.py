"""The Dosing page's parts, before any result is drawn in them."""

from enum import StrEnum

from dash import html

from core.analyses.dosing import FLUID, VASOPRESSOR

from ..controls import slider, switch
from ..frame import card, columns, field
from ..graph import graph
from .words import DOSE_AXES, OUTCOME_NAMES


class Id(StrEnum):
    ANSWER = "dosing-answer"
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


def dose_cards(outcome: str, extent: str, fluid: float | None, rate: float | None) -> html.Div:
    """A slider with no value is set by the page's first callback."""
    switches = [
        field("Colour by", switch(Id.OUTCOME, OUTCOME_NAMES, outcome)),
        field("Show", switch(Id.EXTENT, EXTENTS, extent)),
    ]
    sliders = [
        field(DOSE_AXES[dose], slider(id, value, 0, float(axis.levels[-1]), axis.spacing))
        for dose, id, axis, value in (
            ("fluid", Id.FLUID, FLUID, fluid),
            ("vasopressor", Id.VASOPRESSOR, VASOPRESSOR, rate),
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
    return html.Div(doses, id=Id.DOSES, className="stack", hidden=True)


def course_card() -> html.Section:
    label = "Forecast, and given and chosen doses, through the stay"
    course = graph(Id.COURSE, label=label, height=440, window="window")
    return card("Through the stay", course, note=html.Span(id=Id.BASIS))
