"""Filtering a cohort into a named one, with who was excluded at each step."""

from dataclasses import asdict
from typing import Any

import pandas as pd
from dash import ALL, Input, Output, State, clientside_callback, dcc, html, no_update

from components.data.criteria import (
    CONTROLS,
    WHERE,
    condition_fields,
    criteria_fields,
    criteria_of,
    sepsis_choices,
    where_of,
)
from components.data.frame import OPEN_NEW_COHORT, data_page, name_fields, replace_question
from components.data.report import overlap_table, steps_table
from components.frame import button, card, columns
from components.job import JobWidget
from components.table import column, patient_column, table
from components.url import COHORT, View, keep_in_url
from core.cohorts.criteria import filter_command
from core.cohorts.filters import save_selection, selection_of
from core.cohorts.stay_table import overlap, stay_table
from core.errors import AtlasError
from core.export import csv_text
from core.models import Work
from core.progress import Progress
from server import data
from server.jobs import job, task_job
from server.registry import callback, page

SAVE, JUDGE = JobWidget("filter-save"), JobWidget("filter-judge")
LISTED = 300
QUICKER_THAN_A_JOB = 500  # stays
CRITERIA = {"where": Input(WHERE, "data")} | {n: Input(f"filter-{n}", "value") for n in CONTROLS}
CRITERIA_NOW = [State(one.component_id, one.component_property) for one in CRITERIA.values()]
CONDITIONS = {"type": WHERE, "name": ALL, "part": ALL}
METHOD = [
    "Sepsis-3 is a suspected infection, from a culture and an antibiotic, with a SOFA criterion: "
    "a rise of 2 at the bedside, and a total of 2 in mimic-code. Antibiotics only takes its "
    "suspicion from two doses of a new antibiotic.",
    "The CDC's Adult Sepsis Event is a blood culture, four days of a new antibiotic, and a newly "
    "failing organ. Recorded is the source's own diagnosis or label.",
    "A stay cannot be judged when its hospital records, for nobody, something that the definition "
    "needs, or when its own record leaves the question open.",
]


@page("/data/filter", "Filter", role="clinician")
def layout(view: View) -> html.Div:
    summary, may_change = data.summary(view.cohort), data.may("researcher")
    fields = criteria_fields(view, summary, data.workspace().cohorts.manifest(view.cohort).own)
    saving = [*name_fields("filter"), SAVE.layout("Save as a cohort")] if may_change else []
    criteria = card(
        "Keep the stays with",
        html.Div([*fields, *saving], className="stack"),
        note="Length of stay, outcomes and sepsis are known only afterwards, so a model fitted on "
        "such a selection may not hold for a patient just admitted.",
    )
    steps = card(
        "Stays excluded at each step",
        html.Div(id="filter-steps"),
        note="A stay whose value is not recorded is excluded. Ranges include both ends.",
    )
    waiting = _judged(view.cohort) is None
    definitions = card(
        "Stays by each definition of sepsis",
        html.Div(JUDGE.layout("Judge the stays", waiting), id="filter-judging", hidden=not waiting),
        html.Div(id="filter-overlap"),
        note="Of the whole cohort. The columns on the right count the stays that meet both.",
    )
    command = card(
        "The command that rebuilds it",
        html.Pre(id="filter-command", className="command", tabIndex=0),
        note="It prints the steps. Add --name to save the stays as a cohort.",
    )
    everyone = button("Download every excluded stay", "filter-download") if may_change else None
    who = card("Who was excluded", html.Div(id="filter-excluded"), everyone)
    results = html.Div([steps, definitions, command, who], className="stack")
    return data_page(
        "/data/filter",
        view.cohort,
        columns(criteria, results, widths=(1, 2)),
        answer=html.P(id="filter-answer", role="status"),
        method=[html.P(paragraph) for paragraph in METHOD],
    )


def _judged(cohort: str) -> pd.DataFrame | None:
    stays = stay_table(data.workspace(), cohort)
    return stays.run() if len(data.summary(cohort)) <= QUICKER_THAN_A_JOB else stays.result()


keep_in_url(**CRITERIA)
clientside_callback(OPEN_NEW_COHORT, SAVE.done, prevent_initial_call=True)


@task_job(JUDGE, COHORT, role="clinician")
def judge(cohort: str) -> Work:
    return stay_table(data.workspace(), cohort)


@callback(
    Output("filter-overlap", "children"),
    Output("filter-judging", "hidden"),
    JUDGE.done,
    COHORT,
    role="clinician",
)
def show_overlap(_done: Any, cohort: str) -> tuple[Any, bool]:
    stays = _judged(cohort)
    return (None, False) if stays is None else (overlap_table(overlap(stays)), True)


@callback(
    Output("filter-sepsis", "options"),
    Output("filter-sepsis", "value"),
    Input("filter-definition", "value"),
    State("filter-sepsis", "value"),
    role="clinician",
    prevent_initial_call=True,
)
def offer_groups(definition: str, chosen: str) -> tuple[Any, str]:
    return sepsis_choices(definition, chosen)


@callback(
    Output("filter-conditions", "children"),
    Input("filter-facts", "value"),
    State(WHERE, "data"),
    COHORT,
    role="clinician",
    prevent_initial_call=True,
)
def offer_conditions(names: list[str] | None, where: dict | None, cohort: str) -> list[html.Div]:
    asked = {name: (where or {}).get(name, []) for name in names or ()}
    own = data.workspace().cohorts.manifest(cohort).own
    return condition_fields(asked, data.summary(cohort), own)


@callback(
    Output(WHERE, "data"),
    Input(CONDITIONS, "value"),
    State(CONDITIONS, "id"),
    role="clinician",
    prevent_initial_call=True,
)
def gather_conditions(values: list[Any], ids: list[dict[str, str]]) -> dict | None:
    return where_of(ids, values) or None


@callback(
    Output("filter-answer", "children"),
    Output("filter-steps", "children"),
    Output("filter-excluded", "children"),
    Output("filter-command", "children"),
    JUDGE.done,
    *CRITERIA.values(),
    COHORT,
    role="clinician",
)
def show(_judged_now: Any, *values: Any) -> tuple[Any, ...]:
    *controls, cohort = values
    size = len(data.summary(cohort))
    try:
        criteria = criteria_of(*controls)
        if criteria.needs_stay_table and _judged(cohort) is None:
            return "These criteria apply once the stays have been judged.", None, None, None
        selection = selection_of(data.workspace(), cohort, criteria)
    except AtlasError as error:  # in place of the last selection, which no longer holds
        return str(error), None, None, None
    answer = f"{len(selection.kept):,} of the {size:,} stays of “{cohort}” remain."
    if unjudged := sum(step.unjudged for step in selection.steps):
        what = "septic shock" if criteria.sepsis == "shock" else "sepsis"
        answer += f" Excluded because {what} cannot be judged: {unjudged:,}."
    steps = steps_table("filter-grid", list(map(asdict, selection.steps)))
    return answer, steps, _who(cohort, selection.excluded), filter_command(cohort, criteria)


def _who(cohort: str, excluded: pd.DataFrame) -> list[Any]:
    if not len(excluded):
        return [html.P("Nobody.")]
    headers = [patient_column(cohort), column("rule", "First rule not met", flex=3)]
    first = excluded.head(LISTED)
    who: list[Any] = [table("filter-who", first, headers, label="Excluded stays", visible_rows=8)]
    if len(excluded) > LISTED:
        who.append(html.P(f"The first {LISTED} of {len(excluded):,}.", className="note"))
    return who


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("filter-download", "n_clicks"),
    COHORT,
    *CRITERIA_NOW,
    role="researcher",
    prevent_initial_call=True,
)
def download_excluded(clicks: int | None, cohort: str, *controls: Any) -> Any:
    if not clicks:
        return no_update
    excluded = selection_of(data.workspace(), cohort, criteria_of(*controls)).excluded
    data.exported(cohort, "the excluded stays")
    return dcc.send_string(csv_text(excluded), "excluded-stays.csv", type="text/csv")


@callback(
    Output("filter-replace", "options"),
    Output("filter-replace", "value"),
    Input("filter-name", "value"),
    role="researcher",
    prevent_initial_call=True,
)
def ask_before_replacing(name: str | None) -> tuple[Any, ...]:
    return replace_question(name, data.workspace().cohorts.taken()), []


@job(
    SAVE,
    COHORT,
    State("filter-name", "value"),
    State("filter-replace", "value"),
    *CRITERIA_NOW,
    role="researcher",
)
def save(
    progress: Progress, cohort: str, name: str | None, agreed: list[str], *controls: Any
) -> dict:
    name = (name or "").strip()
    save_selection(data.workspace(), cohort, name, criteria_of(*controls), name in agreed, progress)
    data.record("saved a selection as a cohort", name)
    return {"name": name}
