"""The patient page, put together from its parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from dash import dcc, html

from core.bedside.first_look import first_look
from core.bedside.record import AT_CURSOR, Present, landmarks, moment
from core.concepts.variables import VARIABLES, of_kind
from core.scores.critical import DEFAULT_LIMITS, Limits
from core.scores.hourly import Hourly

from ..controls import hour_control, switch
from ..frame import button, card, field, page_frame, tag
from ..graph import Figure, graph
from ..patient_links import patient_picker
from . import chart, lanes
from .cards import results_card, scores_card
from .first_look import first_things, marks
from .infection import cultures_card
from .panel import PatientPanel
from .story import waiting_story
from .threats import critical_sentence, headline
from .words import cursor_words, description, score_text

LANDMARKS = {"admission": "Admission", "onset": "Onset", "worst": "Worst", "latest": "Latest"}
SPANS = {0: "Whole stay", 168: "7 days", 72: "72 h", 24: "24 h"}
RECORDS = {"final": "The final record", "known": "What was known at the cursor"}
CHARTABLE = of_kind("measurement")
_THIN_LANES_A_MODEL = 2  # about, so that little moves when the analyses arrive
_HOURS_AHEAD = 24
METHOD = [
    "Hour 0 ends at the first clock hour of the stay, and each hour covers the one before it. "
    "Click the chart or move the slider to read the stay at another hour.",
    "Each organ takes its worst of the last 24 h. A grey bar is a score of 0; no bar means that "
    "the organ was not assessed. A line breaks where its last value had expired, and green marks "
    "the usual adult range. The change in SOFA counts only organs assessed at both times.",
    "The analyses use only what was known at the cursor's hour. They describe and compare, and "
    "none gives an order. For research and clinical review: this is not a medical device.",
]


@dataclass(frozen=True)
class Sight:
    """One stay at one hour, as the page shows it."""

    hourly: Hourly
    """As known, it holds only what had arrived by the cursor."""
    hour: int
    window: chart.Window
    charted: tuple[str, ...]
    si: bool
    last_hour: int
    """Of the whole record."""
    known: bool = False
    limits: Limits = DEFAULT_LIMITS
    present: Present = AT_CURSOR
    notice: str = ""
    """Why a live record may be out of date."""
    blinded: bool = False
    """A stored stay as known. Its length, and facts with no time, could give its course away."""
    doubted: tuple[tuple[str, float], ...] = ()

    def upper_lanes(self, panels: Iterable[PatientPanel] = ()) -> list[lanes.Lane]:
        tracks = [track for panel in panels for track in panel.tracks]
        return [*lanes.organ_lanes(self.hourly), *lanes.analysis_lanes(tracks)]

    def lower_lanes(self) -> list[lanes.Lane]:
        measured = lanes.measurement_lanes(self.hourly, self.charted, self.si)
        return [*lanes.treatment_lanes(self.hourly, self.window), *measured]

    def sofa_figure(self, panels: Iterable[PatientPanel] = ()) -> Figure:
        overlay = [line for panel in panels for line in panel.sofa_overlay]
        return chart.sofa_figure(self.hourly, overlay, self.window)

    def figure(self, drawn: Sequence[lanes.Lane]) -> Figure:
        return chart.lanes_figure(self.hourly, drawn, self.window)

    def labels(self, drawn: Sequence[lanes.Lane]) -> list[html.Div]:
        return chart.lane_labels(drawn, self.hour, self.present)

    def key(self, drawn: Sequence[lanes.Lane]) -> str:
        """Changes when the figure of these lanes must be sent again, for a stay that is stored."""
        return repr((self.window, self.known and self.hour + 1, [lane.title for lane in drawn]))

    def landmarks(self) -> dict[str, int]:
        found = landmarks(self.hourly) | {"latest": self.last_hour}
        return {name: at for name, at in found.items() if not (self.blinded and name == "latest")}

    def slider_end(self) -> int:
        return self.hour + _HOURS_AHEAD if self.blinded else max(self.last_hour, 1)

    def cursor(self) -> dict[str, float]:
        """CSS variables, from which the browser places the cursor and reads a click's hour."""
        return {"--from": self.window[0], "--to": self.window[1], "--hour": self.hour}

    def parts(self) -> dict[str, Any]:
        """What changes with the hour, by the id of its place."""
        hourly, hour, si, lag = self.hourly, self.hour, self.si, self.present.lag
        look = first_look(hourly, hour)
        whole = "Final record" if hourly.cohort.stays.ended.notna().all() else "Record so far"
        view = tag(f"As known at hour {hour}", "accent") if self.known else tag(whole)
        return {
            "patient-marks": [*marks(hourly.cohort.stays.iloc[0], look), view],
            "patient-description": description(hourly, self.blinded),
            "patient-headline": [
                self.notice and html.Div(self.notice, className="stay-notice", role="alert"),
                *headline(look, critical_sentence(hourly, hour, si, self.limits, lag)),
                html.Span(
                    f" {cursor_words(hourly, hour, moment(hourly, hour))}", className="moment"
                ),
            ],
            "patient-first": first_things(hourly, look, si, self.present, self.blinded),
            "patient-total": score_text(look.sofa, look.at_least),
            "patient-lower": self.labels(self.lower_lanes()),
            "patient-scores": scores_card(hourly, look, si, lag),
            "patient-cultures": cultures_card(hourly, look),
            "patient-results": results_card(
                hourly, hour, self.charted, si, self.present, dict(self.doubted)
            ),
        }


def patient_page(
    sight: Sight, models: int, offer: Any, span: int, live: bool, held: Iterable[str]
) -> html.Div:
    """The record, with room left for that many `models`. `offer` fits the missing ones.

    `held` names the variables of the whole record.
    """
    parts, stay_id = sight.parts(), sight.hourly.cohort.stays.stay_id.iloc[0]

    def place(name: str, look: str = "") -> html.Div:
        return html.Div(parts[f"patient-{name}"], id=f"patient-{name}", className=look)

    analyses = card("Across the analyses", html.Div(waiting_story(), id="patient-story"), offer)
    side = html.Div([place("scores"), analyses, place("cultures")], className="stack side")
    body = [_time_axis(sight, place, span, models), side, place("results")]
    frame = page_frame(
        f"Stay {stay_id}",
        place("first", "panel first-look"),
        html.Div(body, className="patient-body"),
        beside=[place("marks", "marks"), place("description", "description")],
        answer=place("headline"),
        controls=[
            None if live else field("Go to", patient_picker("patient", stay_id)),
            button("Print handover", "patient-print"),
        ],
        settings=_settings(sight, held),
        method=[html.P(paragraph) for paragraph in METHOD],
    )
    return html.Div(frame, className="patient")


def _time_axis(sight: Sight, place: Any, span: int, models: int) -> html.Section:
    def plot(name: str, labels: html.Div, shown: Figure, label: str) -> html.Div:
        drawn = graph(f"patient-{name}", shown, label=label, height="100%", tools=False)
        return html.Div([labels, drawn], className="plot")

    total = html.Div([html.Span("SOFA"), place("total")], className="lane total")
    sofa = plot("sofa", total, sight.sofa_figure(), "SOFA by organ")
    upper = sight.upper_lanes() + [lanes.Lane("")] * models * _THIN_LANES_A_MODEL
    labels = html.Div(sight.labels(upper), id="patient-upper")
    return html.Section(
        [
            html.Div([_scrubber(sight, span), sofa], className="pinned"),
            plot("organs", labels, sight.figure(upper), "Organs and analyses"),
            plot("tracks", place("lower"), sight.figure(sight.lower_lanes()), "Care and results"),
        ],
        id="patient-axis",
        className="panel time-axis",
        style=sight.cursor(),
    )


def _scrubber(sight: Sight, span: int) -> html.Div:
    found = sight.landmarks()
    jumps = [
        button(label, f"patient-to-{name}", disabled=name not in found)
        for name, label in LANDMARKS.items()
    ]
    return html.Div(
        [
            html.Div(jumps, className="switch"),
            hour_control("patient-hour", sight.hour, sight.slider_end()),
            field("Show", switch("patient-span", SPANS, span)),
        ],
        className="scrubber",
    )


def _settings(sight: Sight, held: Iterable[str]) -> list[html.Div]:
    record = "known" if sight.known else "final"
    offered = CHARTABLE if sight.blinded else {*held, *sight.charted}
    options = [{"value": n, "label": VARIABLES[n].label} for n in CHARTABLE if n in offered]
    charted = dcc.Dropdown(options, list(sight.charted), multi=True, id="patient-charted")
    return [
        field("Values on the time axis", charted),
        field(
            "The page shows",
            dcc.RadioItems(RECORDS, record, id="patient-record"),
            "The final record places a result at the time of its sample, however late it came.",
        ),
    ]
