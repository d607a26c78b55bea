"""Describing a cohort: Table 1, and its stays aligned at the onset of sepsis."""

from typing import Any

from dash import Input, Output, dcc, html, no_update

from components.data.description import measure_label, onset_figure, table_one
from components.data.frame import data_page
from components.frame import card, columns, field
from components.graph import graph
from components.job import JobWidget
from components.states import empty
from components.url import COHORT, SI, View, keep_in_url
from core.cohorts.alignment import FEWEST_STAYS, MEASURES
from core.cohorts.baseline import baseline_table
from core.cohorts.description import Description, description
from core.cohorts.groups import EVERYONE, groups, useful_groupings
from core.models import Work
from core.wording import counted
from server import data
from server.jobs import task_job
from server.registry import callback, page

DESCRIBE = JobWidget("describe")
QUICKER_THAN_A_JOB = 500  # stays
METHOD = [
    "Numbers are medians with quartiles. A percentage is of the stays for which the value is "
    "known; Missing counts the others. The first day runs to hour 24. SMD is the standardised mean "
    "difference, the second group less the first. Each stay counts, so a patient may count twice.",
    "Sepsis-3 follows the bedside convention. A stay in which it cannot be judged counts as "
    "missing, and is in neither of its groups.",
    "The onset is the first hour in which both suspected infection and the SOFA criterion held. "
    "Each hour rests on the stays that were in the unit then and had a value that held. Those "
    "who die or leave drop out, so a curve can improve without any patient improving.",
]


@page("/data/describe", "Describe", role="clinician")
def layout(view: View) -> html.Div:
    summary = data.summary(view.cohort)
    own = data.workspace().cohorts.manifest(view.cohort).own
    groupings = useful_groupings(summary, own)
    by = view.choice("by", groupings, next(iter(list(groupings)[1:]), "none"))
    measures = {name: measure_label(name, own) for name in (*MEASURES, *own.variables)}
    measure = view.choice("measure", measures, "sofa")
    patients = summary.patient_id.nunique()
    answer = f"“{view.cohort}” has {len(summary):,} stays of {patients:,} patients."
    if unjudged := int(summary.sepsis3.isna().sum()):
        answer += f" Sepsis-3 cannot be judged in {counted(unjudged, 'stay')}."
    waiting = _description(view.cohort) is None
    return data_page(
        "/data/describe",
        view.cohort,
        html.Div(DESCRIBE.layout("Read the stays", waiting), id="describe-job", hidden=not waiting),
        columns(
            card(
                "Table 1",
                html.Div(id="describe-table"),
                note="Median [quartiles], or stays (% of those with a value). "
                "SOFA sums only the organs that were assessed.",
            ),
            card(
                "Aligned at the onset of sepsis",
                field("Measure", _choice("describe-measure", measures, measure)),
                html.Div(id="describe-absent"),
                html.Div(
                    graph("describe-onset", label="Course around the onset", height=600),
                    id="describe-shown",
                ),
                note=html.Span(id="describe-basis"),
            ),
            widths=(4, 3),
        ),
        answer=answer,
        controls=field("Compare by", _choice("describe-by", groupings, by)),
        method=[html.P(paragraph) for paragraph in METHOD],
    )


def _choice(id: str, options: dict[str, str], value: str) -> dcc.Dropdown:
    return dcc.Dropdown(options, value, id=id, clearable=False, searchable=False)


def _description(cohort: str) -> Description | None:
    workspace = data.workspace()
    small = workspace.cohorts.manifest(cohort).size <= QUICKER_THAN_A_JOB
    described = description(workspace, cohort)
    return described.run() if small else described.result()


keep_in_url(by=Input("describe-by", "value"), measure=Input("describe-measure", "value"))


@task_job(DESCRIBE, COHORT, role="clinician")
def read_stays(cohort: str) -> Work:
    return description(data.workspace(), cohort)


@callback(
    Output("describe-table", "children"),
    Output("describe-job", "hidden"),
    Input("describe-by", "value"),
    DESCRIBE.done,
    COHORT,
    SI,
    role="clinician",
)
def show_table(by: str, _done: Any, cohort: str, si: bool) -> tuple[Any, ...]:
    summary, found = data.summary(cohort), _description(cohort)
    manifest = data.workspace().cohorts.manifest(cohort)
    masks = groups(summary, by, manifest.own)
    day = found.first_day if found else None
    lines = baseline_table(
        summary, day, masks, set(manifest.coverage), manifest.own, manifest.anchor
    )
    sizes = {EVERYONE: len(summary)} | {name: int(mask.sum()) for name, mask in masks.items()}
    return table_one(lines, sizes, si), found is not None


@callback(
    Output("describe-onset", "figure"),
    Output("describe-shown", "hidden"),
    Output("describe-absent", "children"),
    Output("describe-basis", "children"),
    Input("describe-measure", "value"),
    Input("describe-by", "value"),
    DESCRIBE.done,
    COHORT,
    SI,
    role="clinician",
)
def show_alignment(measure: str, by: str, _done: Any, cohort: str, si: bool) -> tuple[Any, ...]:
    found = _description(cohort)
    if found is None or measure not in found.courses or found.onsets < FEWEST_STAYS:
        return no_update, True, empty(_why_absent(found, measure, cohort)), ""
    onset = "the source's own sepsis label" if found.by_label else "Sepsis-3"
    basis = (
        f"Median and quartiles of the {found.onsets:,} stays with an onset by {onset}. "
        f"Hours with fewer than {FEWEST_STAYS} stays are not drawn."
    )
    own = data.workspace().cohorts.manifest(cohort).own
    return onset_figure(measure, found.courses[measure][by], si, own), False, None, basis


def _why_absent(found: Description | None, measure: str, cohort: str) -> str:
    if found is None:
        return "This appears once the stays have been read."
    manifest = data.workspace().cohorts.manifest(cohort)
    if not found.by_label and not data.summary(cohort).sepsis3.count():
        return "Sepsis-3 cannot be judged here: it needs antibiotics and cultures."
    if found.onsets < FEWEST_STAYS:
        return f"This needs {FEWEST_STAYS} stays with sepsis, and the cohort has {found.onsets}."
    return f"{measure_label(measure, manifest.own)} is not recorded in this cohort."
