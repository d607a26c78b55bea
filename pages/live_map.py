"""Live map: a whole cohort hour by hour, and two patients with equal SOFA side by side."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, State, clientside_callback, ctx, html, no_update
from dash.exceptions import PreventUpdate

from components.frame import page_frame, training_note
from components.job import JobWidget
from components.livemap import map_layout
from components.livemap.cohort_map import CohortMap
from components.livemap.map_layout import PAIR, REFERENCE_CONTROLS
from components.livemap.outcome_check import outcome_check
from components.livemap.pair import side_by_side
from components.livemap.words import reference_note
from components.patient_links import picker_id
from components.states import lacks_data
from components.url import COHORT, SI, View, keep_in_url
from core.analyses import livemap
from core.analyses.livemap import Positions, place_cohort
from core.errors import AtlasError
from core.models import evaluated, fitted, kept_settings, ready_evaluation, recalled, remembered
from core.progress import Progress, quiet
from core.scores.hourly import as_known
from core.validation import found_worse
from server import data
from server.jobs import job
from server.registry import callback, page

PLACE, UMAP, CHECK = JobWidget("map-place"), JobWidget("map-umap"), JobWidget("map-check")
MOST_MARKS = 1200
QUICK_STAYS = 4000
"""Up to this many stays are placed sooner than a background job would start."""
REFERENCE = [Input(f"map-{name}", "value") for name in REFERENCE_CONTROLS]
READY, HOUR, SOFA = (
    Input("map-ready", "data"),
    Input("map-hour", "value"),
    Input("map-sofa", "value"),
)
PICKERS = [Input(picker_id(name), "value") for name in PAIR]


@page("/map", "Live map", role="clinician")
def layout(view: View) -> html.Div:
    if needs := livemap.lacks(data.dataset(view.cohort)):
        return page_frame("Live map", lacks_data(view.cohort, needs))
    settings = kept_settings(data.workspace(), "livemap", view.cohort)
    return map_layout.layout(view, settings, (PLACE, UMAP, CHECK), data.may("researcher"))


keep_in_url(
    hour=HOUR,
    sofa=SOFA,
    view=Input("map-view", "value"),
    stay=PICKERS[0],
    other=PICKERS[1],
    **dict(zip(REFERENCE_CONTROLS, REFERENCE, strict=True)),
)
clientside_callback(
    "clicks => clicks % 2 ? [false, 'Pause'] : [true, 'Play']",
    Output("map-clock", "disabled"),
    Output("map-play", "children"),
    Input("map-play", "n_clicks"),
    prevent_initial_call=True,
)
# The next hour waits for the last to be drawn, or a slow server would never show one.
clientside_callback(
    """(_, hour, last, drawn) => drawn !== hour ? dash_clientside.no_update
        : hour >= last ? 0 : Math.min(last, hour + 1 + Math.floor(hour / 72))""",
    Output("map-hour", "value"),
    Input("map-clock", "n_intervals"),
    State("map-hour", "value"),
    State("map-hour", "max"),
    State("map-drawn", "data"),
    prevent_initial_call=True,
)
clientside_callback(
    """(click, action, cohort) => {
        const [value, hour] = click?.points[0].customdata ?? [];
        if (action === "open") return atlas.openPatient(cohort, value, hour);
        if (value) dash_clientside.set_props({patient_picker: action}, {options: [value], value});
    }""",
    Input("map-graph", "clickData"),
    State("map-click", "value"),
    COHORT,
    prevent_initial_call=True,
)


# Apart from `prepare`, because Dash will not run a callback again as a result of its own output.
@callback(PLACE.start, COHORT, *REFERENCE, role="clinician")
def start_large(cohort: str, *choice: Any) -> Any:
    large = len(data.summary(cohort)) > QUICK_STAYS
    return 1 if large and _recall(cohort, choice) is None else no_update


@callback(
    Output("map-ready", "data"),
    Output("map-hour", "max"),
    Output("map-basis", "children"),
    Output("map-place", "hidden"),
    PLACE.done,
    COHORT,
    *REFERENCE,
    role="clinician",
)
def prepare(_done: Any, cohort: str, *choice: Any) -> tuple[Any, ...]:
    size = len(data.summary(cohort))
    if _recall(cohort, choice) is None:
        if size > QUICK_STAYS:
            return None, no_update, None, False
        place(quiet, cohort, *choice)
    placed = _placed(cohort, choice)
    model = placed.model
    basis = f"{training_note(replace(model.training, rule=''))}{reference_note(model)}"
    if size > MOST_MARKS:
        basis += f" A random {MOST_MARKS:,} stays are points; the radial map shades all."
    return list(choice), max(placed.last_hour, 1), basis, True


@job(PLACE, COHORT, *(State(one.component_id, "value") for one in REFERENCE), role="clinician")
def place(progress: Progress, cohort: str, *choice: Any) -> None:
    workspace, settings = data.workspace(), _settings(cohort, choice)
    model = fitted(workspace, "livemap", cohort, settings)
    key = ("positions", settings)
    remembered(workspace, cohort, key, lambda: place_cohort(model, data.cohort(cohort), progress))


@job(UMAP, COHORT, State("map-ready", "data"), role="clinician")
def fit_umap(progress: Progress, cohort: str, choice: list | None) -> None:
    if choice is None or (placed := _recall(cohort, choice)) is None:
        raise AtlasError("Wait until the patients have been placed.")
    progress(0.1, "Fitting the UMAP, which takes about a minute")
    remembered(data.workspace(), cohort, ("umap", placed.model.settings), placed.fit_umap)


@callback(
    Output("map-graph", "figure"),
    Output("map-answer", "children"),
    Output("map-drawn", "data"),
    Output("map-umap", "hidden"),
    READY,
    HOUR,
    SOFA,
    Input("map-view", "value"),
    *PICKERS,
    UMAP.done,
    COHORT,
    role="clinician",
)
def draw(
    choice: list | None,
    hour: int,
    sofa: int | None,
    view: str,
    first: str,
    second: str,
    _: Any,
    cohort: str,
) -> tuple[Any, ...]:
    if choice is None:
        return map_layout.BLANK, "Placing the patients on the map.", None, True
    placed = _placed(cohort, choice)
    shown_hour, umap = min(int(hour), placed.last_hour), None
    if view == "umap":
        umap = recalled(data.workspace(), cohort, ("umap", placed.model.settings))
    flat = None if view == "radial" else umap or placed.projection
    shown = CohortMap(placed, shown_hour, sofa, (first, second), flat)
    worse = found_worse(data.workspace(), "livemap", cohort)
    answer = f"Read this map with care. {worse}" if worse else shown.headline()
    return shown.figure(), answer, hour, view != "umap" or umap is not None


@callback(
    *(
        Output(picker_id(name), part, allow_duplicate=True)
        for name in PAIR
        for part in ("value", "options")
    ),
    READY,
    Input("map-suggest", "n_clicks"),
    Input("map-match", "n_clicks"),
    *(State(one.component_id, "value") for one in (HOUR, SOFA, *PICKERS)),
    COHORT,
    role="clinician",
    prevent_initial_call=True,
)
def suggest(
    choice: list | None,
    _any: int,
    _match: int,
    hour: int,
    sofa: int | None,
    first: str | None,
    second: str | None,
    cohort: str,
) -> tuple[Any, ...]:
    asked = ctx.triggered_id != "map-ready"
    if choice is None or (second and not asked):
        raise PreventUpdate
    given = None if ctx.triggered_id == "map-suggest" else first
    pair = _placed(cohort, choice).unlike_pair(int(hour), sofa, given)
    if pair:
        return pair[0], [pair[0]], pair[1], [pair[1]]
    if asked:
        raise AtlasError(f"No such pair with equal SOFA has a distance at hour {hour}.")
    raise PreventUpdate


@callback(
    Output("map-pair-words", "children"),
    Output("map-pair-table", "children"),
    Output("map-pair-graph", "figure"),
    READY,
    HOUR,
    *PICKERS,
    COHORT,
    SI,
    role="clinician",
)
def show_pair(
    choice: list | None, hour: int, first: str | None, second: str | None, cohort: str, si: bool
) -> tuple[Any, ...]:
    if choice is None or not first or not second:
        return "Choose two stays, or let the map find a pair.", None, map_layout.BLANK
    stays = [data.stay(cohort, stay_id) for stay_id in (first, second)]
    for letter, stay in zip("AB", stays, strict=True):
        if (last := len(as_known(stay)) - 1) < hour:
            return f"The record of {letter} ends at hour {last}.", None, map_layout.BLANK
    return side_by_side(_placed(cohort, choice).model, cohort, stays, int(hour), si)


@job(CHECK, COHORT, *(State(one.component_id, "value") for one in REFERENCE), role="clinician")
def check(progress: Progress, cohort: str, *choice: Any) -> None:
    evaluated(data.workspace(), "livemap", cohort, _settings(cohort, choice), progress)


@callback(
    Output("map-outcome", "children"),
    Output("map-check", "hidden"),
    READY,
    CHECK.done,
    COHORT,
    role="clinician",
)
def show_check(choice: list | None, _done: Any, cohort: str) -> tuple[Any, bool]:
    found = choice and ready_evaluation(
        data.workspace(), "livemap", cohort, _settings(cohort, choice)
    )
    return (outcome_check(found), True) if found else (None, False)


def _settings(cohort: str, choice: Any) -> livemap.Settings:
    names = ("reference", "sex", "youngest", "oldest", "baseline_hour")
    changes = {name: value for name, value in zip(names, choice, strict=True) if value is not None}
    return kept_settings(data.workspace(), "livemap", cohort).changed(changes)


def _recall(cohort: str, choice: Any) -> Positions | None:
    return recalled(data.workspace(), cohort, ("positions", _settings(cohort, choice)))


def _placed(cohort: str, choice: Any) -> Positions:
    if (placed := _recall(cohort, choice)) is None:
        raise AtlasError("The map's settings have changed. Reload the page.")
    return placed
