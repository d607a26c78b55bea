"""Compare: two arms, or any two groups, on the live map."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, State, ctx, dcc, html, no_update

from components.frame import button, field, page_frame
from components.job import JobWidget
from components.livemap.comparison.form import CONTROLS, design_of, form_values, group_form
from components.livemap.comparison.report import report_html
from components.livemap.comparison.sections import group_lines
from components.livemap.comparison.view import PATIENT_GRAPHS, comparison_view
from components.patient_links import open_patient_on_click
from components.states import empty, lacks_data
from components.url import COHORT, View, keep_in_url
from core.analyses import livemap
from core.analyses.livemap import Comparison, Design, compare, group_criteria, monitored_drugs
from core.errors import AtlasError
from core.models import fitted, keep_settings, kept_settings, recalled, remembered
from core.progress import Progress
from server import data
from server.jobs import job
from server.registry import callback, page

RUN = JobWidget("compare-run")
FORM = [State(f"compare-{name}", "value") for name in CONTROLS]
METHOD = (
    "Each patient's distance from the reference is followed for the chosen days, on a map that "
    "leaves treatments out. Every patient is ranked, with death worst, and ranks are compared.",
    "Within a group, values of one field are alternatives, and different fields must all hold. "
    "Only randomised arms support a claim about what a treatment did.",
)


@page("/compare", "Compare", role="clinician")
def layout(view: View) -> html.Div:
    if needs := livemap.lacks(data.dataset(view.cohort)):
        return page_frame("Compare", lacks_data(view.cohort, needs))
    cohort = data.cohort(view.cohort)
    values = form_values(view, Design.of_arms(cohort))
    _, valid = _sizes(view.cohort, list(values.values()))
    found = _recall(view.cohort, list(values.values())) if valid else None
    groups = [
        html.Summary("Groups"),
        *group_form(values, group_criteria(cohort)),
        html.P(id="compare-sizes", role="status"),
    ]
    export = button("Download the report", "compare-export", disabled=True)
    return page_frame(
        "Compare",
        html.Details(groups, open=not valid, className="panel compare-form"),
        html.Div(id="compare-result", className="stack"),
        dcc.Store(id="compare-shown"),
        dcc.Download(id="compare-download"),
        answer=html.Div(id="compare-answer"),
        controls=[RUN.layout("Compare", start_now=valid and found is None), export],
        settings=_target_form(view.cohort),
        method=[html.P(paragraph) for paragraph in METHOD],
    )


keep_in_url(**{name: Input(f"compare-{name}", "value") for name in CONTROLS})
for graph_id in PATIENT_GRAPHS:
    open_patient_on_click(graph_id)


@callback(
    Output("compare-sizes", "children"),
    Output("compare-sizes", "className"),
    COHORT,
    *(Input(f"compare-{name}", "value") for name in CONTROLS),
    role="clinician",
)
def preview(cohort: str, *values: Any) -> tuple[str, str]:
    message, valid = _sizes(cohort, list(values))
    return message, "note" if valid else "compare-problem"


@job(RUN, COHORT, *FORM, role="clinician")
def run(progress: Progress, cohort: str, *values: Any) -> list[Any]:
    design, settings = design_of(values), kept_settings(data.workspace(), "livemap", cohort)
    if design is None:
        raise AtlasError("Define the two groups first.")
    remembered(
        data.workspace(),
        cohort,
        ("comparison", design, settings),
        lambda: compare(data.cohort(cohort), design, settings, progress),
    )
    return list(values)


@callback(
    Output("compare-answer", "children"),
    Output("compare-result", "children"),
    Output("compare-shown", "data"),
    Output("compare-export", "disabled"),
    RUN.done,
    RUN.started,
    COHORT,
    *FORM,
    role="clinician",
)
def show(done: list | None, _started: int, cohort: str, *values: Any) -> tuple[Any, ...]:
    finished = RUN.done.component_id in ctx.triggered_prop_ids.values()
    asked = done if finished and done else list(values)
    found = _recall(cohort, asked) if _sizes(cohort, asked)[1] else None
    if found is None:
        return (
            None,
            empty("No comparison yet", "Define two groups, then press Compare."),
            None,
            True,
        )
    answer = [
        html.P(found.verdict),
        *(html.P(line, className="note") for line in group_lines(found)),
    ]
    return answer, comparison_view(found), asked, not data.may("researcher")


@callback(
    Output("compare-download", "data"),
    Input("compare-export", "n_clicks"),
    COHORT,
    State("compare-shown", "data"),
    role="researcher",
    prevent_initial_call=True,
)
def export(_clicks: int, cohort: str, shown: list) -> dict[str, Any]:
    if (found := _recall(cohort, shown)) is None:
        raise AtlasError("The settings have changed. Press Compare again first.")
    data.exported(cohort, "a comparison report")
    return {
        "content": report_html(found, cohort),
        "filename": "comparison.html",
        "type": "text/html",
    }


@callback(
    Output("target-rules", "children"),
    RUN.start,
    Input("target-keep", "n_clicks"),
    COHORT,
    *(State(f"target-{name}", "value") for name in ("free", "drug", "low", "high")),
    State("compare-shown", "data"),
    role="researcher",
    prevent_initial_call=True,
)
def keep_target(
    clicks: int, cohort: str, free: Any, drug: str, low: Any, high: Any, shown: list | None
) -> tuple[list, Any]:
    if free is None or (low is None) != (high is None):
        raise AtlasError("Give the free fraction, and both ends of the target or neither.")
    settings = kept_settings(data.workspace(), "livemap", cohort)
    others = [target for target in settings.drug_targets if target[0] != drug]
    targets = tuple(others if low is None else [*others, (drug, low, high)])
    settings = replace(settings, free_fraction=free, drug_targets=targets)
    fitted(data.workspace(), "livemap", cohort, settings)
    keep_settings(data.workspace(), "livemap", cohort, settings)
    return _rules(cohort), clicks if shown else no_update


def _sizes(cohort: str, values: list[Any]) -> tuple[str, bool]:
    """How many are in each group, or what is wrong with the groups."""
    try:
        if (design := design_of(values)) is None:
            return "Choose who is in each group.", False
        sizes = design.assign(data.cohort(cohort)).value_counts()
    except AtlasError as error:
        return str(error), False
    return f"{sizes[0]:,} patients in A and {sizes[1]:,} in B.", True


def _recall(cohort: str, values: list[Any]) -> Comparison | None:
    settings = kept_settings(data.workspace(), "livemap", cohort)
    return recalled(data.workspace(), cohort, ("comparison", design_of(values), settings))


def _rules(cohort: str) -> list[html.Li]:
    settings = kept_settings(data.workspace(), "livemap", cohort)
    drugs = monitored_drugs(data.cohort(cohort), settings)
    return [html.Li(f"{drug.name.capitalize()}. {drug.rule}") for drug in drugs]


def _target_form(cohort: str) -> list[Any] | None:
    if not (drugs := [d.name for d in monitored_drugs(data.cohort(cohort), livemap.Settings())]):
        return None
    free = kept_settings(data.workspace(), "livemap", cohort).free_fraction
    fields = [
        field("Drug", dcc.Dropdown(drugs, drugs[0], id="target-drug", clearable=False)),
        field("Lowest total level (mg/L)", dcc.Input(id="target-low", type="number")),
        field("Highest total level (mg/L)", dcc.Input(id="target-high", type="number")),
        field("Free fraction of piperacillin", dcc.Input(free, id="target-free", type="number")),
        button("Keep for this cohort", "target-keep", disabled=not data.may("researcher")),
    ]
    return [
        html.Ul(_rules(cohort), id="target-rules"),
        html.Div(fields, className="form-row"),
        html.P("Empty levels remove a drug's target. Patient pages use it too.", className="note"),
    ]
