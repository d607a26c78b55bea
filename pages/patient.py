"""One stay: stored in a cohort, or live on a ward."""

import time
from collections.abc import Callable
from typing import Any

from dash import Input, Output, State, clientside_callback, ctx, dcc, html, no_update
from flask import Response, after_this_request, request

from components.frame import banner, field, page_frame
from components.job import JobWidget
from components.patient.lanes import CHARTED
from components.patient.panel import PatientPanel
from components.patient.story import CHAPTERS, panel_of, story
from components.patient.subject import Subject, sight_of
from components.patient.view import LANDMARKS, RECORDS, SPANS, Sight, patient_page
from components.patient_links import patient_picker, picker_id
from components.states import empty
from components.url import COHORT, SI, View, keep_in_url
from core.bedside.models import every_fit, fit_if_quick
from core.bedside.record import opening_hour
from core.models import Work
from core.scores.hourly import final
from server import data
from server.failures import explain
from server.jobs import task_job
from server.registry import callback, page

FIT = JobWidget("patient-fit")
PLACES = ["marks", "description", "headline", "first", "total", "lower"]
PLACES += ["scores", "cultures", "results"]
NOT_REAL_TIME = {
    "simulated": "Simulated data: this patient is not real.",
    "replayed": "Replayed data: a past stay as it unfolded. The models never saw this patient.",
}
RECORD_COOKIE = "atlas-record"
CONTROLS = {
    name: Input(f"patient-{name}", "value") for name in ("hour", "span", "record", "charted")
}


@page("/patient", "Patient", role="clinician")
def layout(view: View) -> Any:
    if not view.text("stay"):
        choice = field("Stay", patient_picker("patient"))
        return page_frame("Patient", empty("Choose a stay", choice))
    shown = {"cohort": view.cohort, "ward": view.text("ward"), "stay": view.text("stay")}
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
        "charted": view.json("charted", CHARTED),
    }
    if (start := view.number("window", None)) is not None:
        shown["window"] = start, start + shown["span"]
    sight = sight_of(subject, shown, view.si)
    if not live:
        # The stay keeps what the models work out, so they can start while the browser draws.
        _after_answering(lambda: _panels(subject, sight))
    fitting = FIT.layout("Fit the missing analyses")
    offer = html.Div(fitting, id="patient-offer", hidden=not subject.fittable)
    return html.Div(
        [
            banner(NOT_REAL_TIME[subject.origin]) if subject.origin in NOT_REAL_TIME else None,
            html.Div(_watchdog(live), id="patient-watchdog"),
            patient_page(
                sight, len(subject.models), offer, shown["span"], live, subject.stay.variables
            ),
            dcc.Store("patient-shown", data=_as_drawn(shown, sight)),
            dcc.Store("patient-upper-key"),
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
    """({ ward, at_end, hour, span, window }) => {
        const moment = ward && at_end ? [] : [hour, span ? window[0] : null];
        atlas.remember(["hour", "window"], moment);
        return moment;
    }""",
    Output("patient-moment-kept", "data"),
    Input("patient-shown", "data"),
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
        "tracks": sight.figure(sight.lower_lanes()) if changed else no_update,
        "cursor": sight.cursor(),
        "hour": no_update if sight.hour == asked["hour"] else sight.hour,
        "last": sight.slider_end(),
        "no_jumps": [name not in jumps for name in LANDMARKS],
        "watchdog": _watchdog(live),
        "shown": shown,
    }


@callback(
    Output("patient-story", "children"),
    Output("patient-sofa", "figure"),
    Output("patient-upper", "children"),
    Output("patient-organs", "figure"),
    Output("patient-upper-key", "data"),
    Output("patient-offer", "hidden"),
    Input("patient-shown", "data"),
    FIT.done,
    State("patient-upper-key", "data"),
    SI,
    role="clinician",
)
def show_analyses(shown: dict, _fitted: Any, key: str | None, si: bool) -> tuple:
    """After the record, which is then on screen while the models work."""
    if not shown["ward"]:
        fit_if_quick(data.workspace(), shown["cohort"])
    subject = _subject(shown)
    sight = sight_of(subject, shown, si)
    panels, absent = _panels(subject, sight)
    lanes = sight.upper_lanes(panels.values())
    return (
        story(sight.hourly.cohort, sight.hour, panels, subject.models, absent, subject.cohort),
        sight.sofa_figure(panels.values()),
        sight.labels(lanes),
        sight.figure(lanes) if shown["ward"] or sight.key(lanes) != key else no_update,
        sight.key(lanes),
        not subject.fittable,
    )


def _subject(who: dict[str, Any]) -> Subject:
    if who["ward"]:
        return Subject.on_ward(data.live_stay(who["ward"], who["stay"]))
    return Subject.stored(data.workspace(), who["cohort"], data.stay(who["cohort"], who["stay"]))


def _panels(subject: Subject, sight: Sight) -> tuple[dict[str, PatientPanel], dict[str, str]]:
    panels, absent = {}, dict(subject.absent)
    for analysis in filter(subject.models.__contains__, CHAPTERS):
        try:
            model = subject.models[analysis]
            panels[analysis] = panel_of(
                analysis, model, sight.hourly.cohort, sight.hour, sight.si, sight.limits
            )
        except Exception as error:  # one analysis's failure must not hide the others
            absent[analysis] = explain(error)
    return panels, absent


def _after_answering(work: Callable[[], object]) -> None:
    @after_this_request
    def then(response: Response) -> Response:
        response.call_on_close(work)
        return response


def _as_drawn(shown: dict[str, Any], sight: Sight) -> dict[str, Any]:
    at_end = sight.hour == sight.last_hour
    return shown | {"at_end": at_end, "window": sight.window, "key": sight.key(sight.lower_lanes())}


def _watchdog(live: bool) -> html.Div | None:
    """CSS reveals it after a delay, unless a newer one has taken its place by then."""
    warning = "This page has stopped updating. What it shows may be out of date."
    return html.Div(warning, className="watchdog", key=str(time.time())) if live else None
