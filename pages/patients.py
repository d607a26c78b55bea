"""A cohort's stays. The server searches and sorts, and the browser holds only what is in view."""

from typing import Any

import numpy as np
from dash import Input, Output, State, clientside_callback, dcc, html, no_update

from components.frame import button, field, page_frame
from components.patient.listing import cohort_sentence, list_columns
from components.states import empty
from components.table import grid, rows
from components.url import COHORT, View, href, keep_in_url
from core.bedside.listing import GROUPS, group_labels, list_rows, listed
from core.export import csv_text
from core.wording import counted
from server import data
from server.registry import callback, page

BLOCK = 100
SEARCH, FOUND, GROUP, SORT = (f"patients-{name}" for name in ("search", "found", "group", "sort"))


@page("/patients", "Patients", role="clinician")
def layout(view: View) -> html.Div:
    manifest = data.workspace().cohorts.manifest(view.cohort)
    if manifest.kind != "stays":
        remedy = dcc.Link("Open it under Families", href=href("/families", cohort=view.cohort))
        return page_frame("Patients", empty("This cohort has samples, and no ICU stays", remedy))
    summary, sort = data.summary(view.cohort), view.text("sort", "")
    columns = [
        one | {"sort": "desc" if sort.startswith("-") else "asc"}
        if one["field"] == sort.lstrip("-")
        else one
        for one in list_columns(view.cohort, summary)
    ]
    options = {
        "headerHeight": 46,
        "rowBuffer": 3,
        "cacheBlockSize": BLOCK,
        "maxBlocksInCache": 20,
        "maxConcurrentDatasourceRequests": 1,
    }
    stays = grid("patients-grid", columns, "100%", rowModelType="infinite", dashGridOptions=options)
    search = dcc.Input(
        view.text("search", ""),
        type="search",
        id=SEARCH,
        placeholder="Stay, diagnosis or ward",
        maxLength=200,
    )
    groups = [{"value": name, "label": label} for name, label in group_labels(summary).items()]
    group = dcc.RadioItems(groups, view.choice("group", GROUPS, "all"), id=GROUP, inline=True)
    foot = [html.Span(id="patients-count", role="status"), button("Download CSV", "patients-csv")]
    return page_frame(
        "Patients",
        html.Div([stays, html.Div(foot, className="list-foot")], className="panel patient-list"),
        dcc.Store(SORT, data=sort),
        dcc.Store(FOUND, data=view.text("search", "")),
        answer=cohort_sentence(summary),
        controls=[field("Search", search), field("Show", group)],
        method=html.P(
            "Scores look back on the final record, under the bedside convention, and sum the "
            "organs assessed. First-day SOFA is the highest by hour 24. Onset is the first hour "
            "with both a suspected infection and a rise of 2 in SOFA."
        ),
    )


# A search that finds nothing may be a patient's name, which must not enter the address.
keep_in_url(search=Input(FOUND, "data"), group=Input(GROUP, "value"), sort=Input(SORT, "data"))
clientside_callback(
    "() => { dash_ag_grid.getApiAsync('patients-grid').then(grid => grid.onFilterChanged()); }",
    Input(SEARCH, "value"),
    Input(GROUP, "value"),
    prevent_initial_call=True,
)


@callback(
    Output("patients-grid", "getRowsResponse"),
    Output("patients-count", "children"),
    Output(SORT, "data"),
    Output(FOUND, "data"),
    Input("patients-grid", "getRowsRequest"),
    State(SEARCH, "value"),
    State(GROUP, "value"),
    COHORT,
    role="clinician",
    prevent_initial_call=True,
)
def send_rows(asked: dict[str, Any], search: str | None, group: str, cohort: str) -> tuple:
    sort = "".join("-" * (by["sort"] == "desc") + by["colId"] for by in asked["sortModel"][:1])
    found = _found(cohort, search, group, sort)
    block = list_rows(data.summary(cohort), found[asked["startRow"] :][:BLOCK])
    count = counted(len(found), "stay")
    words = count if len(found) else "No stay matches. Shorten the search, or show all stays."
    return (
        {"rowData": rows(block), "rowCount": len(found)},
        words,
        sort,
        search if len(found) else "",
    )


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("patients-csv", "n_clicks"),
    State(SEARCH, "value"),
    State(GROUP, "value"),
    State(SORT, "data"),
    COHORT,
    role="clinician",
    prevent_initial_call=True,
)
def download_list(
    clicks: int | None, search: str | None, group: str, sort: str, cohort: str
) -> Any:
    if not clicks:
        return no_update
    summary = data.summary(cohort)
    stays = list_rows(summary, _found(cohort, search, group, sort))
    data.exported(
        cohort, "the patient list", stays.stay_id.tolist() if len(stays) < len(summary) else ()
    )
    return dcc.send_string(csv_text(stays), "patients.csv", type="text/csv")


def _found(cohort: str, search: str | None, group: str, sort: str) -> np.ndarray:
    return listed(data.summary(cohort), search or "", group, sort.lstrip("-"), sort.startswith("-"))
