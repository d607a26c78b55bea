"""One stay: stored in a cohort, or live on a ward."""

import json
import time
from collections.abc import Callable, Iterable
from typing import Any

from dash import Input, Output, State, clientside_callback, ctx, dcc, html, no_update
from flask import Response, abort, after_this_request, request

from components.frame import banner, field, page_frame
from components.job import JobWidget
from components.patient.anchor import anchor_notice
from components.patient.brief import brief
from components.patient.lanes import CHARTED, charted_at_first
from components.patient.panel import PatientPanel
from components.patient.steps import steps
from components.patient.story import CHAPTERS, panel_of, story, warning_line
from components.patient.subject import NOT_REAL_TIME, Subject, sight_of
from components.patient.view import LANDMARKS, RECORDS, SPANS, Sight, patient_page
from components.patient_links import patient_picker, picker_id
from components.states import empty
from components.url import COHORT, SI, View, keep_in_url
from core.bedside.listing import same_patient
from core.bedside.models import every_fit, fit_if_quick
from core.bedside.record import opening_hour
from core.models import Work
from core.records import ADMISSION
from core.scores.hourly import final
from server import data
from server.failures import explain
from server.jobs import task_job
from server.registry import callback, page, route

FIT = JobWidget("patient-fit")
PLACES = ("person", "marks", "description", "headline", "view", "ticks", "total", "lanes")
LATER_PLACES = ("bundle", "scores", "cultures", "results", "story", "derived", "warning")
RECORD_COOKIE = "atlas-record"
CONTROLS = {
    name: Input(f"patient-{name}", "value") for name in ("hour", "span", "record", "charted")
}


@page("/patient", "Patient", role="clinician")
def layout(view: View) -> Any:
    if not view.text("stay"):
        choice = field("Stay", patient_picker("patient"))
        return page_frame("Patient", empty("Choose a stay", choice))
    shown: dict[str, Any] = {
        "cohort": view.cohort,
        "ward": view.text("ward"),
        "stay": view.text("stay"),
        "from_admission": view.text("clock") == ADMISSION,
    }
    subject, live = _subject(shown), bool(shown["ward"])
    hourly = final(subject.stay)
    kept = "known" if request.cookies.get(RECORD_COOKIE) == "known" and not live else "final"
    record = view.choice("record", RECORDS, kept)
    shown |= {
        "hour": int(
            view.number("hour", opening_hour(hourly, record == "known"), 0, len(hourly) - 1)
        ),
        "span": view.choice("span", SPANS, 0),
        "record": record,
        "charted": view.json("charted", charted_at_first(subject.stay.own)),
    }
    sight = sight_of(subject, shown, view.si)
    if not live:
        # The stay keeps what the models work out, so they can start while the browser draws.
        _after_answering(lambda: panels_for(subject, sight))
    fitting = FIT.layout("Fit the missing analyses")
    offer = html.Div(fitting, id="patient-offer", hidden=not subject.fittable)
    held = subject.stay if live else data.stay(view.cohort, shown["stay"])
    return html.Div(
        [
            anchor_notice(held, view.cohort, shown["from_admission"]),
            banner(NOT_REAL_TIME[subject.origin]) if subject.origin in NOT_REAL_TIME else None,
            html.Div(_watchdog(live), id="patient-watchdog"),
            patient_page(sight, offer, shown["span"], live, subject.stay.variables),
            dcc.Store("patient-shown", data=_as_drawn(shown, sight)),
            html.Div(id="patient-paper"),
            dcc.Store("patient-brief-html", data=brief(sight.bedside)),
            dcc.Store("patient-brief-drawn"),
            dcc.Store("patient-sheet"),
            dcc.Store("patient-derived-key"),
            dcc.Store("patient-record-kept"),
            dcc.Store("patient-moment-kept"),
            dcc.Interval("patient-tick", interval=4000, disabled=not live),
        ]
    )


keep_in_url(span=CONTROLS["span"], charted=CONTROLS["charted"])
# Any link to another stay keeps the view until the browser closes, or it would give the end away.
clientside_callback(
    f"""record => {{
        document.cookie = `{RECORD_COOKIE}=${{record}};path=/;samesite=lax`;
        const named = record === "known" || new URL(location).searchParams.has("record");
        if (named) atlas.remember(["record"], [record]);
        return record;
    }}""",
    Output("patient-record-kept", "data"),  # without one, it would not run as the page opens
    CONTROLS["record"],
)
# A live page left at its latest hour follows the present, and so must its link.
clientside_callback(
    """({ ward, at_end, hour }) => {
        const moment = ward && at_end ? [] : [hour];
        atlas.remember(["hour"], moment);
        return moment;
    }""",
    Output("patient-moment-kept", "data"),
    Input("patient-shown", "data"),
)
# As Dash components its two hundred elements would slow every hour. The server escapes their text.
clientside_callback(
    "html => { atlas.showBrief(html); return true; }",
    Output("patient-brief-drawn", "data"),
    Input("patient-brief-html", "data"),
)
clientside_callback(
    """(stay, cohort) => {
        if (stay !== new URL(location).searchParams.get("stay")) atlas.openPatient(cohort, stay);
    }""",
    Input(picker_id("patient"), "value"),
    COHORT,
    prevent_initial_call=True,
)


@task_job(FIT, COHORT, role="clinician")
def fit(cohort: str) -> Work:
    return every_fit(data.workspace(), cohort)


@callback(
    output={
        **{f"patient-{name}": Output(f"patient-{name}", "children") for name in PLACES},
        "brief": Output("patient-brief-html", "data"),
        "tracks": Output("patient-tracks", "figure"),
        "cursor": Output("patient-axis", "style"),
        "hour": Output("patient-hour", "value"),
        "last": Output("patient-hour", "max"),
        "no_jumps": [Output(f"patient-to-{name}", "disabled") for name in LANDMARKS],
        "watchdog": Output("patient-watchdog", "children"),
        "shown": Output("patient-shown", "data"),
    },
    inputs={
        "asked": CONTROLS,
        "_jumps": [Input(f"patient-to-{name}", "n_clicks") for name in LANDMARKS],
        "_tick": Input("patient-tick", "n_intervals"),
        "before": State("patient-shown", "data"),
        "si": SI,
    },
    role="clinician",
    prevent_initial_call=True,
)
def show_record(asked: dict, _jumps: list, _tick: int, before: dict, si: bool) -> dict[str, Any]:
    subject, live = _subject(before), bool(before["ward"])
    earlier, causes = sight_of(subject, before, si), ctx.triggered_prop_ids.values()
    marks = earlier.landmarks()
    hour = before["hour"] if asked["hour"] is None else int(asked["hour"])
    if before["at_end"] and hour == before["hour"]:
        hour = earlier.last_hour
    hour = next((at for name, at in marks.items() if f"patient-to-{name}" in causes), hour)
    shown = {**before, **asked, "hour": min(max(hour, 0), earlier.last_hour)}
    sight = sight_of(subject, shown, si)
    shown = _as_drawn(shown, sight)
    changed, jumps = live or shown["key"] != before["key"], sight.landmarks()
    return sight.parts() | {
        "brief": brief(sight.bedside),
        "tracks": sight.figure(sight.record_lanes()) if changed else no_update,
        "cursor": sight.cursor(),
        "hour": no_update if sight.hour == asked["hour"] else sight.hour,
        "last": sight.slider_end(),
        "no_jumps": [name not in jumps for name in LANDMARKS],
        "watchdog": _watchdog(live),
        "shown": shown,
    }


@callback(
    output={
        **{f"patient-{name}": Output(f"patient-{name}", "children") for name in LATER_PLACES},
        "sofa": Output("patient-sofa", "figure"),
        "organs": Output("patient-organs", "figure"),
        "key": Output("patient-derived-key", "data"),
        "sheet": Output("patient-sheet", "data"),
        "fitted": Output("patient-offer", "hidden"),
    },
    inputs={
        "shown": Input("patient-shown", "data"),
        "_fitted": FIT.done,
        "key": State("patient-derived-key", "data"),
        "si": SI,
    },
    role="clinician",
)
def show_analyses(shown: dict, _fitted: Any, key: str | None, si: bool) -> dict[str, Any]:
    """After the record, which is then on screen while the models work."""
    if not shown["ward"]:
        fit_if_quick(data.workspace(), shown["cohort"])
    subject = _subject(shown)
    sight = sight_of(subject, shown, si)
    panels, absent = panels_for(subject, sight)
    lanes, warning = sight.derived_lanes(panels.values()), warning_line(panels, absent)
    stay = sight.hourly.cohort
    return sight.cards() | {
        "patient-story": story(stay, sight.hour, panels, subject.models, absent, subject.cohort),
        "patient-derived": sight.labels(lanes),
        "patient-warning": html.P(
            [html.Strong(warning.lead), warning.rest], className=warning.tone
        ),
        "sofa": sight.sofa_figure(panels.values()),
        "organs": sight.figure(lanes) if shown["ward"] or sight.key(lanes) != key else no_update,
        "key": sight.key(lanes),
        "sheet": sight.sheet(warning),
        "fitted": not subject.fittable,
    }


@callback(
    output=Output("patient-steps", "children"),
    inputs={
        "asked": {name: CONTROLS[name] for name in ("span", "record", "charted")},
        "_tick": Input("patient-tick", "n_intervals"),
        "who": State("patient-shown", "data"),
        "si": SI,
    },
    role="clinician",
)
def show_steps(asked: dict, _tick: int, who: dict, si: bool) -> list[html.A]:
    """Apart from the record, which must not wait for a large cohort's list of stays."""
    charted = None if asked["charted"] == CHARTED else json.dumps(asked["charted"])
    units, here = "si" if si else "conventional", who["stay"]
    kept = {"units": units, "span": asked["span"] or None, "charted": charted}
    if who["ward"]:
        board = data.wards().board(who["ward"])
        data.open_ward(board.ward, board.origin == "fed")
        # By name, since an order of urgency would change in the middle of a round.
        beds = {bed.stay_id: bed.label or "" for bed in board.in_order("bed")}
        return steps(beds, here, "bed", ward=board.ward, **kept)
    stays = same_patient(data.summary(who["cohort"]), here)
    if asked["record"] == "known":  # a later stay would tell that the patient lived
        stays = stays[: stays.index(here) + 1]
    return steps(dict.fromkeys(stays, ""), here, "stay", cohort=who["cohort"], **kept)


@route("/api/patients/printed", role="clinician", methods=("POST",))
def printed() -> tuple[str, int]:
    """The browser prints the sheet that it holds, and says so here for the audit trail."""
    match request.get_json():
        case {"ward": str() | None as ward, "cohort": str() | None as cohort, "stay": str(stay_id)}:
            _subject({"ward": ward, "cohort": cohort or "", "stay": stay_id})
            data.exported(ward or cohort, "a handover", [stay_id])
            return "", 204
    abort(400, "Send the ward or the cohort, and the stay.")


def panels_for(
    subject: Subject, sight: Sight, analyses: Iterable[str] = CHAPTERS
) -> tuple[dict[str, PatientPanel], dict[str, str]]:
    """What each analysis says of this stay, and why each other says nothing."""
    panels, absent, bedside = {}, dict(subject.absent), sight.bedside
    for analysis in filter(subject.models.__contains__, analyses):
        try:
            model, stay = subject.models[analysis], sight.hourly.cohort
            panels[analysis] = panel_of(analysis, model, stay, bedside)
        except Exception as error:  # one analysis's failure must not hide the others
            absent[analysis] = explain(error)
    return panels, absent


def on_ward(ward: str, stay_id: str) -> Subject:
    live = data.live_stay(ward, stay_id)
    persons = data.persons(data.wards().board(ward), live) if live.holder else {}
    return Subject.on_ward(live, persons.get(stay_id))


def _subject(who: dict[str, Any]) -> Subject:
    if who["ward"]:
        return on_ward(who["ward"], who["stay"])
    stored = Subject.stored(data.workspace(), who["cohort"], data.stay(who["cohort"], who["stay"]))
    return stored.from_admission() if who.get("from_admission") else stored


def _after_answering(work: Callable[[], object]) -> None:
    @after_this_request
    def then(response: Response) -> Response:
        response.call_on_close(work)
        return response


def _as_drawn(shown: dict[str, Any], sight: Sight) -> dict[str, Any]:
    at_end = sight.hour == sight.last_hour
    return shown | {"at_end": at_end, "key": sight.key(sight.record_lanes())}


def _watchdog(live: bool) -> html.Div | None:
    """CSS reveals it after a delay, unless a newer one has taken its place by then."""
    warning = "This page has stopped updating. What it shows may be out of date."
    return html.Div(warning, className="watchdog", key=str(time.time())) if live else None
