"""The Live map page's controls and places."""

from collections.abc import Sequence

from dash import dcc, html

from core.analyses.livemap import Settings

from ..frame import button, card, columns, field, page_frame
from ..graph import BLANK as BLANK
from ..graph import graph
from ..job import JobWidget
from ..patient_links import patient_picker
from ..url import View, href

HIGHEST_SOFA, OLDEST, SEXES = 24, 130, ("any", "female", "male")
PAIR = ("map-a", "map-b")
REFERENCE_CONTROLS = ("reference", "sex", "youngest", "oldest", "baseline")
_VIEWS = {"radial": "Radial", "pca": "PCA", "umap": "UMAP"}
_REFERENCES = {"sofa_1": "SOFA 1", "subpopulation": "Subpopulation", "own": "Own earlier state"}
_CLICKS = {"open": "Opens the patient", PAIR[0]: "Picks A", PAIR[1]: "Picks B"}
_METHOD = (
    "The radius is a patient's Mahalanobis distance from the states of patients at SOFA 1. A "
    "distance of 1 is as far as two of those patients lie from each other. The reference zone "
    "holds 90% of their states, judged on patients kept out of the fit. It weighs all the latest "
    "values together, so one failing organ can lie inside it; its mark is then coloured. A "
    "critical value, a vasopressor or invasive ventilation always puts a patient outside.",
    "The sector is the system that threatens the patient most. A trail shows how the distance "
    "changed, and stays beside its mark when another system takes the lead. Features that were not "
    "measured are left out, and are not taken as normal. Each hour uses only what was known then.",
    "PCA and UMAP bend distances: use them to see groups, and the radial map to see how ill.",
)


def layout(view: View, settings: Settings, jobs: Sequence[JobWidget], may_search: bool) -> html.Div:
    place, umap, check = jobs
    views = dcc.RadioItems(
        _VIEWS, view.choice("view", _VIEWS, "radial"), id="map-view", inline=True
    )
    totals = list(range(HIGHEST_SOFA + 1))
    sofa = dcc.Dropdown(totals, view.choice("sofa", totals, None), id="map-sofa", placeholder="Any")
    search = dcc.Link("Choose features", href=href("/map/features", cohort=view.cohort))
    outcome = card(
        "Does distance add to SOFA?",
        html.Div(check.layout("Check on held-out patients", primary=False), id="map-check"),
        html.Div(id="map-outcome"),
    )
    return page_frame(
        "Live map",
        html.Div(place.layout("Place the patients"), id="map-place", hidden=True),
        columns(
            _map(view, umap), html.Div([_pair(view), outcome], className="stack"), widths=(6, 5)
        ),
        dcc.Store(id="map-ready"),
        dcc.Store(id="map-drawn"),
        dcc.Interval(id="map-clock", interval=400, disabled=True),
        answer=html.P(id="map-answer"),
        controls=[field("View", views), field("Only SOFA", sofa), search if may_search else None],
        settings=_reference(view, settings),
        method=[html.P(paragraph) for paragraph in _METHOD],
    )


def _map(view: View, umap: JobWidget) -> html.Section:
    hour = int(view.number("hour", 24, 0, 100_000))
    slider = dcc.Slider(0, max(hour, 48), 1, value=hour, marks=None, id="map-hour")
    waiting = [html.Span("This is the PCA until a UMAP is fitted."), umap.layout("Fit the UMAP")]
    parts = [
        html.Div(
            [button("Play", "map-play", primary=True), field("Hour", slider)], className="map-time"
        ),
        html.Div(html.Div(waiting, className="job"), id="map-umap", hidden=True),
        graph("map-graph", label="The cohort on the live map", height="max(440px, 100vh - 300px)"),
        html.P(id="map-basis", className="note"),
    ]
    return html.Section(parts, className="panel")


def _pair(view: View) -> html.Section:
    pickers = [
        field(f"Patient {letter}", patient_picker(name, view.text(key), clearable=True))
        for letter, name, key in zip("AB", PAIR, ("stay", "other"), strict=True)
    ]
    actions = [
        button("Find an unlike pair", "map-suggest"),
        button("Match A's SOFA", "map-match"),
        field("A click on the map", dcc.RadioItems(_CLICKS, "open", id="map-click", inline=True)),
    ]
    return card(
        "Two patients, one SOFA",
        html.Div(pickers, className="map-pickers"),
        html.Div(actions, className="form-row map-form"),
        html.P(id="map-pair-words"),
        html.Div(id="map-pair-table"),
        graph("map-pair-graph", label="Where the two patients differ most", height=340),
    )


def _reference(view: View, settings: Settings) -> list[html.Div]:
    def number(name: str, default: float, most: int) -> dcc.Input:
        value = view.number(name, default, 0, most)
        return dcc.Input(value, id=f"map-{name}", type="number", min=0, max=most, debounce=0.6)

    kind = view.choice("reference", _REFERENCES, settings.reference)
    sexes = {sex: sex.capitalize() for sex in SEXES}
    sex = dcc.RadioItems(sexes, view.choice("sex", SEXES, settings.sex), id="map-sex", inline=True)
    subpopulation = [
        field("Subpopulation: sex", sex),
        field("Age from", number("youngest", settings.youngest, OLDEST)),
        field("Age to", number("oldest", settings.oldest, OLDEST)),
    ]
    return [
        field("Measure from", dcc.RadioItems(_REFERENCES, kind, id="map-reference", inline=True)),
        html.Div(subpopulation, className="form-row map-form"),
        field("Own earlier state: at hour", number("baseline", settings.baseline_hour, 1000)),
    ]
