"""The patient page, put together from its parts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from dash import dcc, html

from core.bedside.record import landmarks
from core.concepts.own import Own
from core.concepts.variables import of_kind
from core.records import ADMISSION
from core.scores.hourly import Hourly
from core.scores.sofa import sofa
from core.ward.persons import Person

from ..controls import hour_control, switch
from ..frame import Content, button, card, field, page_frame, tag
from ..graph import Figure, graph
from ..patient_links import patient_picker
from . import brief, chart, lanes, who
from .bedside import Bedside, Item
from .bundle import bundle_panel
from .cards import results_card, scores_card
from .infection import cultures_card
from .panel import PatientPanel
from .story import waiting_story
from .study import study_card
from .threats import headline
from .ticks import tick_labels
from .words import cursor_words, description, score_text

LANDMARKS = {"admission": "Admission", "onset": "Onset", "worst": "Worst", "latest": "Latest"}
SPANS = {0: "Whole stay", 168: "7 days", 72: "72 h", 24: "24 h"}
RECORDS = {"final": "The final record", "known": "What was known at the cursor"}
_HOURS_AHEAD = 24
METHOD = [
    "Hour 0 ends at the first clock hour of the stay, or after the cohort's anchor, and each hour "
    "covers the one before it. "
    "Click the chart or move the slider to read the stay at another hour.",
    "Each organ takes its worst of the last 24 h. A grey bar is a score of 0; no bar means that "
    "the organ was not assessed. A line breaks where its last value had expired, and green marks "
    "the usual adult range. The change in SOFA counts only organs assessed at both times.",
    "All above the chart, and the analyses, use only what was known at the cursor's hour, unless "
    "marked “with what came later”. They describe and compare, and none gives an order. "
    "For research and clinical review: this is not a medical device.",
]


@dataclass(frozen=True)
class Sight:
    """One stay at one hour, as the page shows it."""

    hourly: Hourly
    """What the chart draws. As known, it holds only what had arrived by the cursor."""
    bedside: Bedside
    window: chart.Window
    charted: tuple[str, ...]
    last_hour: int
    """Of the whole record."""
    known: bool = False
    origin: str = ""
    """Says that the patient is simulated or replayed."""
    notice: str = ""
    """Why a live record may be out of date."""
    doubted: tuple[tuple[str, float], ...] = ()

    @property
    def hour(self) -> int:
        return self.bedside.hour

    def record_lanes(self) -> list[lanes.Lane]:
        return lanes.record_lanes(self.hourly, self.charted, self.bedside.si, self.window)

    def derived_lanes(self, panels: Iterable[PatientPanel] = ()) -> list[lanes.Lane]:
        tracks = [track for panel in panels for track in panel.tracks]
        return [*lanes.organ_lanes(self.hourly), *lanes.analysis_lanes(tracks)]

    def sofa_figure(self, panels: Iterable[PatientPanel] = ()) -> Figure:
        overlay = [line for panel in panels for line in panel.sofa_overlay]
        return chart.sofa_figure(self.hourly, overlay, self.window)

    def figure(self, drawn: Sequence[lanes.Lane]) -> Figure:
        return chart.lanes_figure(self.hourly, drawn, self.window)

    def labels(self, drawn: Sequence[lanes.Lane]) -> list[html.Div]:
        return chart.lane_labels(drawn, self.hour, self.bedside.present)

    def key(self, drawn: Sequence[lanes.Lane]) -> str:
        """Changes when the figure of these lanes must be sent again, for a stay that is stored."""
        return repr((self.window, self.known and self.hour + 1, [lane.title for lane in drawn]))

    def landmarks(self) -> dict[str, int]:
        found = landmarks(self.hourly) | {"latest": self.last_hour}
        hidden = "latest" if self.bedside.blinded else None
        return {name: at for name, at in found.items() if name != hidden}

    def slider_end(self) -> int:
        return self.hour + _HOURS_AHEAD if self.bedside.blinded else max(self.last_hour, 1)

    def cursor(self) -> dict[str, float]:
        """CSS variables, from which the browser places the cursor and reads a click's hour."""
        return {"--from": self.window[0], "--to": self.window[1], "--hour": self.hour}

    def parts(self) -> dict[str, Content]:
        """What changes with the hour and is drawn at once, by the id of its place."""
        hourly, hour, bedside = self.hourly, self.hour, self.bedside
        whole = "Final record" if hourly.cohort.stays.ended.notna().all() else "Record so far"
        scores = sofa(hourly).iloc[hour]
        return {
            "patient-person": self._person(),
            "patient-marks": [tag(*mark) for mark in brief.marks(bedside).items()],
            "patient-description": description(hourly, bedside.blinded),
            "patient-headline": self._headline(),
            "patient-view": tag(f"As known at hour {hour}", "accent") if self.known else tag(whole),
            "patient-ticks": tick_labels(hourly, self.window),
            "patient-total": score_text(scores.sofa, bool(scores.sofa_at_least)),
            "patient-lanes": self.labels(self.record_lanes()),
        }

    def cards(self) -> dict[str, Content]:
        """As `parts`, for what lies beyond the first screen and can come a moment later."""
        hourly, hour, si, present = self.hourly, self.hour, self.bedside.si, self.bedside.present
        doubted = dict(self.doubted)
        return {
            "patient-bundle": bundle_panel(self.bedside, hindsight=not self.known),
            "patient-scores": scores_card(hourly, hour, si, present.lag),
            "patient-cultures": cultures_card(hourly, hour),
            "patient-results": [
                results_card(hourly, hour, self.charted, si, present, doubted),
                study_card(hourly, hour, self.charted, self.bedside.blinded),
            ],
        }

    def sheet(self, warning: Item) -> str:
        return brief.sheet(self.bedside, [self.origin, self.notice], warning)

    def _person(self) -> Content:
        """Apart from the title, which a figure's download repeats."""
        if not (person := self.bedside.person) or person == Person():
            return None
        return [
            html.Strong(html.Bdi(who.name(person))),
            tag(who.ALIKE, "caution") if person.alike else None,
            html.Div(" · ".join(who.details(person))),
        ]

    def _headline(self) -> Content:
        known, hour = self.bedside.hourly, self.hour
        critical, supports, organs = headline(self.bedside)
        moment = f" As known at {cursor_words(known, hour, self.bedside.look.moment)}"
        then, since = (sofa(view).sofa.iloc[hour] for view in (known, self.hourly))
        if since > then or since < then:
            moment += f" · SOFA {since:.0f} with what came later"
        return [
            self.notice and html.Div(self.notice, className="stay-notice", role="alert"),
            critical and html.Strong(f"{critical} ", className="critical"),
            supports and html.Strong(f"{supports} "),
            organs,
            html.Span(moment, className="moment"),
        ]


def chartable(own: Own) -> list[str]:
    return [*of_kind("measurement"), *own.variables]


def patient_page(
    sight: Sight, offer: Content, span: int, live: bool, held: Iterable[str]
) -> html.Div:
    """The record. `offer` fits the missing models.

    `held` names the variables of the whole record.
    """
    parts, stay_id = sight.parts(), sight.hourly.cohort.stays.stay_id.iloc[0]

    def place(name: str, look: str = "") -> html.Div:
        return html.Div(parts.get(f"patient-{name}"), id=f"patient-{name}", className=look)

    story = html.Div(waiting_story(), id="patient-story")
    analyses = card("Across the analyses", story, html.Div(offer))
    side = html.Div([place("scores"), analyses, place("cultures")], className="stack side")
    body = [_time_axis(sight, place, span), side, place("results", "stack")]
    frame = page_frame(
        f"Stay {stay_id}",
        _scrubber(sight),
        html.Div([place("headline"), place("warning")], className="answer"),
        place("brief", "panel"),
        place("bundle"),
        html.Div(body, className="patient-body"),
        beside=[
            place("person", "person"),
            place("marks", "marks"),
            place("description", "description"),
        ],
        controls=[
            None if live else field("Go to", patient_picker("patient", stay_id)),
            button("Print handover", "patient-print"),
        ],
        settings=_settings(sight, held),
        method=[html.P(paragraph) for paragraph in METHOD],
    )
    return html.Div(frame, className="patient")


def _time_axis(sight: Sight, place: Callable[..., html.Div], span: int) -> html.Section:
    def plot(name: str, labels: html.Div, shown: Figure | None, label: str) -> html.Div:
        drawn = graph(f"patient-{name}", shown, label=label, height="100%", tools=False)
        return html.Div([labels, drawn], className="plot")

    total = html.Div([html.Span("SOFA"), place("total")], className="lane total")
    head = [place("view"), field("Show", switch("patient-span", SPANS, span))]
    pinned = [place("ticks", "ticks"), plot("sofa", total, sight.sofa_figure(), "SOFA by organ")]
    return html.Section(
        [
            html.Div(head, className="axis-head"),
            html.Div(pinned, className="pinned"),
            plot("tracks", place("lanes"), sight.figure(sight.record_lanes()), "Care and results"),
            plot("organs", place("derived"), None, "Organs and analyses"),
        ],
        id="patient-axis",
        className="panel time-axis",
        style=sight.cursor(),
    )


def _scrubber(sight: Sight) -> html.Div:
    found = sight.landmarks()
    anchored = {} if sight.hourly.cohort.anchor == ADMISSION else {"admission": "Hour 0"}
    jumps = [
        button(label, f"patient-to-{name}", disabled=name not in found)
        for name, label in (LANDMARKS | anchored).items()
    ]
    return html.Div(
        [
            html.Div(jumps, className="switch"),
            hour_control("patient-hour", sight.hour, sight.slider_end()),
            html.Div(id="patient-steps"),
        ],
        className="scrubber",
    )


def _settings(sight: Sight, held: Iterable[str]) -> list[html.Div]:
    record = "known" if sight.known else "final"
    own = sight.hourly.cohort.own
    offered = chartable(own) if sight.bedside.blinded else {*held, *sight.charted}
    options = [{"value": n, "label": own.label(n)} for n in chartable(own) if n in offered]
    charted = dcc.Dropdown(options, list(sight.charted), multi=True, id="patient-charted")
    return [
        field("Values on the time axis", charted),
        field(
            "The page shows",
            dcc.RadioItems(RECORDS, record, id="patient-record"),
            "The final record places a result at the time of its sample, however late it came.",
        ),
    ]
