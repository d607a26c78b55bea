"""Quality: the unit's report, of the chosen cohort or of the live wards."""

import time
from typing import Any

from dash import Input, Output, State, clientside_callback, dcc, html
from flask import Response, request

from components.controls import listed, menu, switch
from components.frame import card, field, page_frame
from components.job import JobWidget
from components.quality import antibiotics, drug_choices, missed_cases, overview
from components.states import empty
from components.url import COHORT, SI, View, href, keep_in_url
from core.errors import AtlasError
from core.models import Work
from core.quality import (
    Ledger,
    Report,
    exhibits,
    ledger_task,
    months_of,
    report_html,
    report_of,
    wards_of,
)
from core.quality.calendar import month_name
from core.ward.quality import StillReadingError
from server import data
from server.jobs import task_job
from server.registry import callback, page, route

COUNT = JobWidget("quality-count")
DONE = Input(COUNT.done.component_id, "data", allow_optional=True)
AGAIN = Input("quality-again", "n_intervals")
CHOICES = {
    name: Input(f"quality-{name}", "value") for name in ("ward", "first", "last", "measure", "drug")
}
SHOWN = dict.fromkeys(("answer", "overview", "missed", "antibiotics"), "children")
SHOWN |= {"paper-html": "data", "file": "href"}
METHOD = (
    "Time zero is the first time in an episode of sepsis at which two SIRS criteria and a failing "
    "organ have been seen within 6 h of each other. Each measure is judged from it. An episode "
    "whose deadline is still ahead is neither met nor missed, and what the source cannot show is "
    "not counted.",
    "A run chart gives each month with its 95% interval. The dotted line is the months' median. A "
    "month with few cases swings widely by chance.",
    "A stay counts wholly in one ward: for the feed, where it lies now or ended. Stays that were "
    "kept as a cohort and deleted from the feed are in that cohort's report.",
)


@page("/quality", "Quality", role="clinician")
def layout(view: View) -> html.Div:
    live = bool(view.text("live")) or not view.cohort
    sources = {"": f"Cohort {view.cohort}", "1": "Live wards"}
    both = view.cohort and any(data.may_see_ward(name, fed=True) for name in data.fed_wards())

    def choice(name: str, label: str, unsaid: str) -> html.Div:
        asked = view.text(name)
        options = [asked] if asked else []
        made = menu(f"quality-{name}", options, asked, clearable=True, placeholder=unsaid)
        return field(label, made)

    period = [choice("first", "From", "The start"), choice("last", "To", "The end")]
    controls = [
        field("Stays", switch("quality-source", sources, "1" * live)) if both else None,
        choice("ward", "Ward", "All"),
        html.Div(period, id="quality-period", hidden=True),
        html.A("Download the report", id="quality-file", className="btn btn-sm btn-quiet"),
    ]
    waits = not live and not ledger_task(data.workspace(), view.cohort).is_settled()
    cases = card("Missed cases", choice("measure", "Measure", "All"), html.Div(id="quality-missed"))
    drug = html.Div(choice("drug", "One drug by month", "Choose"), id="quality-by-drug")
    content = [html.Div(id="quality-overview", className="stack"), cases, drug]
    content.append(html.Div(id="quality-antibiotics", className="stack"))
    frame = page_frame(
        "Quality",
        html.Div(COUNT.layout("Work out the report", True) if waits else None, "quality-waiting"),
        html.Div(content, "quality-content", className="stack", hidden=True),
        dcc.Store("quality-live", data=live),
        dcc.Store("quality-paper-html"),
        dcc.Interval("quality-again", interval=100, max_intervals=0),
        answer=html.Div(id="quality-answer"),
        controls=controls,
        method=[html.P(paragraph) for paragraph in METHOD],
    )
    return html.Div([frame, html.Div(id="quality-paper", hidden=True)])


keep_in_url(**CHOICES)
clientside_callback(
    "live => { atlas.revise({ live, ward: null, first: null, last: null }); }",
    Input("quality-source", "value"),
    prevent_initial_call=True,
)


@task_job(COUNT, COHORT, role="clinician")
def count(cohort: str) -> Work:
    return ledger_task(data.workspace(), cohort)


def _ledger(cohort: str | None, ward: str | None) -> Ledger | None:
    """The feed's, without a cohort. None until a cohort's has been worked out."""
    if cohort is None:
        return data.fed_ledger(ward)
    data.saw_cohort(cohort)
    return ledger_task(data.workspace(), cohort).result()


@callback(
    output={
        **{part: Output(f"quality-{part}", held) for part, held in SHOWN.items()},
        "hidden": {
            part: Output(f"quality-{part}", "hidden")
            for part in ("waiting", "content", "period", "by-drug")
        },
        "options": {name: Output(f"quality-{name}", "options") for name in CHOICES},
        "again": Output("quality-again", "max_intervals"),
    },
    inputs=[CHOICES, State("quality-live", "data"), COHORT, SI, AGAIN, DONE],
    role="clinician",
)
def show(
    asked: dict[str, Any], live: bool, chosen: str, si: bool, again: int | None, _done: Any
) -> dict[str, Any]:
    cohort, ledger, report = None if live else chosen, None, None
    shown: dict[str, Any] = dict.fromkeys(SHOWN)
    again = again or 0
    try:
        if ledger := _ledger(cohort, asked["ward"]):
            report = report_of(ledger, asked["first"], asked["last"], asked["ward"])
            shown = _shown(report, asked, cohort, si)
    except AtlasError as error:
        shown["answer"] = empty(str(error))
        again += isinstance(error, StillReadingError)
    months = {month: month_name(month) for month in months_of(ledger)} if ledger else {}
    figures = report.figures.values() if report else ()
    options = {
        "ward": {name: name for name in wards_of(ledger)} if ledger else {},
        "first": months,
        "last": months,
        "measure": {one.key: one.title for one in figures if one.kind == "share"},
        "drug": drug_choices(report) if report else {},
    }
    # A menu drops a value that is none of its options, such as a day that the address names.
    for name, value in asked.items():
        if value and value not in options[name]:
            options[name] = options[name] | {value: value}
    hidden = {
        "waiting": bool(ledger),
        "content": not report,
        "period": not (months or asked["first"] or asked["last"]),
        "by-drug": not months,
    }
    choices = {name: listed(one) for name, one in options.items()}
    return shown | {"hidden": hidden, "options": choices, "again": again}


def _shown(report: Report, asked: dict[str, Any], cohort: str | None, si: bool) -> dict[str, Any]:
    read = "" if cohort else time.strftime(" The feed was read on %d %b at %H:%M.")
    period = {name: asked[name] for name in ("ward", "first", "last")}
    return {
        "answer": exhibits.headline(report) + read,
        "overview": overview(report),
        "missed": missed_cases(report, asked["measure"], cohort, si),
        "antibiotics": antibiotics(report, asked["drug"]),
        "paper-html": report_html(report, cohort),
        "file": href("/quality/report", cohort=cohort, **period),
    }


@route("/quality/report", role="clinician")
def report_file() -> Response:
    cohort, ward, first, last = map(request.args.get, ("cohort", "ward", "first", "last"))
    if (ledger := _ledger(cohort, ward)) is None:
        raise AtlasError("Open the cohort's Quality page first, which works the report out.")
    report = report_of(ledger, first, last, ward)
    data.exported(cohort or ward or data.LIVE_WARDS, "a quality report")
    saved = {"Content-Disposition": 'attachment; filename="sepsis-quality-report.html"'}
    return Response(report_html(report, cohort), mimetype="text/html", headers=saved)
