"""Filtering a cohort into a named one, with who was excluded at each step."""

from dataclasses import asdict
from typing import Any

from dash import Input, Output, State, clientside_callback, dcc, html, no_update

from components.data.criteria import CONTROLS, criteria_fields, criteria_of
from components.data.frame import OPEN_NEW_COHORT, data_page, name_fields, replace_question
from components.data.report import steps_table
from components.frame import button, card, columns
from components.job import JobWidget
from components.table import column, patient_column, table
from components.url import COHORT, View, keep_in_url
from core.cohorts.filters import save_selection, select
from core.export import csv_text
from core.progress import Progress
from core.scores.sepsis3 import can_judge_sepsis
from server import data
from server.jobs import job
from server.registry import callback, page

SAVE = JobWidget("filter-save")
LISTED = 300
CRITERIA = {name: Input(f"filter-{name}", "value") for name in CONTROLS}
CRITERIA_NOW = [State(f"filter-{name}", "value") for name in CONTROLS]


@page("/data/filter", "Filter", role="clinician")
def layout(view: View) -> html.Div:
    summary, may_change = data.summary(view.cohort), data.may("researcher")
    judged = can_judge_sepsis(data.workspace().cohorts.manifest(view.cohort).coverage)
    saving = [*name_fields("filter"), SAVE.layout("Save as a cohort")] if may_change else []
    criteria = card(
        "Keep the stays with",
        html.Div([*criteria_fields(view, summary, judged), *saving], className="stack"),
        note="Length of stay and sepsis are known only afterwards, so a model fitted on such a "
        "selection may not hold for a patient just admitted.",
    )
    steps = card(
        "Stays excluded at each step",
        html.Div(id="filter-steps"),
        note="A stay whose value is not recorded is excluded. Ranges include both ends.",
    )
    everyone = button("Download every excluded stay", "filter-download") if may_change else None
    who = card("Who was excluded", html.Div(id="filter-excluded"), everyone)
    return data_page(
        "/data/filter",
        view.cohort,
        columns(criteria, html.Div([steps, who], className="stack"), widths=(1, 2)),
        answer=html.P(id="filter-answer", role="status"),
    )


keep_in_url(**CRITERIA)
clientside_callback(OPEN_NEW_COHORT, SAVE.done, prevent_initial_call=True)


@callback(
    Output("filter-answer", "children"),
    Output("filter-steps", "children"),
    Output("filter-excluded", "children"),
    *CRITERIA.values(),
    COHORT,
    role="clinician",
)
def show(*values: Any) -> tuple[Any, ...]:
    *controls, cohort = values
    summary = data.summary(cohort)
    selection = select(summary, criteria_of(*controls))
    excluded = selection.excluded
    who: list[Any] = [html.P("Nobody.")]
    if len(excluded):
        headers = [patient_column(cohort), column("rule", "First rule not met", flex=3)]
        who = [
            table(
                "filter-who", excluded.head(LISTED), headers, label="Excluded stays", visible_rows=8
            )
        ]
    if len(excluded) > LISTED:
        who.append(html.P(f"The first {LISTED} of {len(excluded):,}.", className="note"))
    answer = f"{len(selection.kept):,} of the {len(summary):,} stays of “{cohort}” remain."
    return answer, steps_table("filter-grid", list(map(asdict, selection.steps))), who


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
    excluded = select(data.summary(cohort), criteria_of(*controls)).excluded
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
