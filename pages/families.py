"""The patients most like this one, and what became of them."""

from dash import Output, html

from components.family import outcomes
from components.family.layout import Id, choice, timing_pane, toolbar
from components.family.mortality_map import timing_figure
from components.family.panels import named_panels, panel_view
from components.family.subphenotypes import group_choices, subphenotype_view
from components.frame import Content
from components.graph import Figure
from core.analyses.evidence import Evaluation
from core.analyses.family import Details
from pages.families_look import PAGE, Families, note_look
from pages.families_map import map_pane
from pages.frame import Parts


@PAGE.layout
def layout(look: Families) -> Parts:
    model = look.model
    panels = {name: name for name in named_panels(model)}
    return Parts(
        choices={"axes": model.space.possible_axes},
        panes={
            "map": map_pane(look),
            "subphenotypes": [
                toolbar(choice("Show", Id.GROUP, group_choices(model), look.group)),
                html.Div(id=Id.SUBPHENOTYPES, className="stack pane"),
            ],
            "panels": [
                toolbar(choice("Panel", Id.PANEL, panels, look.panel)),
                html.Div(id=Id.PANELS, className="stack pane"),
            ],
            "timing": timing_pane(),
            "calibration": [calibration.layout()],
        },
    )


@PAGE.callback(Output(Id.SUBPHENOTYPES, "children"), on=["group"], tab="subphenotypes")
def show_subphenotypes(look: Families) -> Content:
    within = int(look.group) if look.group in group_choices(look.model).keys() - {"all"} else None
    note_look(look.cohort)
    return subphenotype_view(look.model, within, look.si)


@PAGE.callback(Output(Id.PANELS, "children"), on=["panel"], tab="panels")
def show_panels(look: Families) -> Content:
    return panel_view(look.model, look.panel)


@PAGE.callback(
    Output(Id.TIMING_ANSWER, "children"),
    Output(Id.TIMING, "figure"),
    Output(Id.TIMING_OUTCOMES, "children"),
    tab="timing",
)
def show_timing(look: Families) -> tuple[str, Figure, Content]:
    model = look.model
    drawn = look.database(model.peers_at().hour).rows
    return (
        outcomes.timing_sentence(model, drawn),
        timing_figure(model, drawn),
        outcomes.timing_outcomes(model, drawn),
    )


@PAGE.result(
    "calibration",
    Families.evaluation_task,
    "Evaluate",
    waiting=[
        "This model has not been evaluated yet",
        "Every step is fitted again without each fold of patients. It takes up to a few minutes.",
    ],
    tab="calibration",
)
def calibration(look: Families, found: Evaluation[Details]) -> Content:
    return outcomes.calibration_view(found, look.model.of_stays)
