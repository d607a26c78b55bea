"""Feature search: find the features that best predict SOFA, edit them, and adopt them."""

import re
from dataclasses import replace
from typing import Any

from dash import Input, Output, State, ctx, dcc, html, no_update

from components.frame import button, card, field, page_frame
from components.job import JobWidget
from components.livemap.search_results import search_answer, search_results, time_needed
from components.livemap.words import reference_note
from components.states import empty, lacks_data
from components.url import COHORT, View, href, keep_in_url
from core.analyses import livemap
from core.analyses.livemap import (
    Candidates,
    SearchResult,
    SearchSettings,
    expected_seconds,
    feature,
    patient_days,
    search_features,
)
from core.errors import AtlasError
from core.models import fitted, keep_settings, kept_settings, recalled, remembered
from core.progress import Progress
from server import data
from server.jobs import job
from server.registry import callback, page

DEFAULT_FEATURES = livemap.Settings.features
SEARCH = JobWidget("search-run")
SWITCHES = {
    "estimator": ("Fitness", {"linear": "Linear", "forest": "Forest"}),
    "grouped": ("Features", {"no": "Together", "yes": "In three groups"}),
    "treatments": ("Treatments", {"yes": "Candidates", "no": "Left out"}),
}
NUMBERS = {"population": "Individuals", "generations": "Generations", "repeats": "Repeats"}
CONTROLS = (*SWITCHES, *NUMBERS, "sizes")
FORM = [State(f"search-{name}", "value") for name in CONTROLS]
METHOD = (
    "Ten patients are left out and the rest are split 4:1. A genetic algorithm seeks the subset "
    "that best predicts each day's SOFA, by 5-fold error within the training set. Death plays "
    "no part.",
    "One run at each size chooses the size. The runs are then repeated with fresh folds; the final "
    "set is what over 10% of them picked, joined with one further run.",
)


@page("/map/features", "Feature search", role="researcher")
def layout(view: View) -> html.Div:
    if needs := livemap.lacks(data.dataset(view.cohort)):
        return page_frame("Feature search", lacks_data(view.cohort, needs))
    kept = kept_settings(data.workspace(), "livemap", view.cohort).features
    names = {*kept, *DEFAULT_FEATURES, *_candidates(view.cohort, "yes").names}
    options = [{"value": name, "label": feature(name).label} for name in names]
    chosen = dcc.Dropdown(
        sorted(options, key=lambda o: o["label"]), list(kept), id="search-set", multi=True
    )
    actions = [
        button("Adopt for the map", "search-adopt", primary=True),
        button("Take the search's set", "search-take"),
        button("Take the default set", "search-default"),
        dcc.Link("Open the map", href=href("/map", cohort=view.cohort)),
    ]
    return page_frame(
        "Feature search",
        card(
            "Search",
            html.Div(_form(view), className="form-row map-form"),
            html.P(id="search-time", role="status"),
            SEARCH.layout("Start the search"),
        ),
        html.Div(id="search-result", className="stack"),
        card(
            "The map's features",
            field("Set to adopt", chosen),
            html.P(id="search-listed", className="search-listed"),
            html.Div(actions, className="job"),
            html.P(id="search-adopted", role="status", className="search-listed"),
            note="The set is kept for this cohort: its map, patient pages and comparisons use it.",
        ),
        dcc.Store(id="search-chosen"),
        answer=html.P(id="search-answer"),
        method=[html.P(paragraph) for paragraph in METHOD],
    )


keep_in_url(**{name: Input(f"search-{name}", "value") for name in CONTROLS})


@callback(
    Output("search-time", "children"),
    COHORT,
    *(Input(f"search-{name}", "value") for name in CONTROLS),
    role="researcher",
)
def foresee(cohort: str, *values: Any) -> str:
    try:
        settings, treatments = _question(values)
        candidates = _candidates(cohort, treatments)
        seconds = expected_seconds(candidates, settings)
    except AtlasError as error:
        return str(error)
    size = f"{len(candidates.sofa):,} patient-days and {len(candidates.names)} candidate features"
    return f"With {size}, this search will take {time_needed(seconds)}."


@job(SEARCH, COHORT, *FORM, role="researcher")
def search(progress: Progress, cohort: str, *values: Any) -> list[Any]:
    settings, treatments = _question(values)
    remembered(
        data.workspace(),
        cohort,
        ("feature search", settings, treatments),
        lambda: search_features(_candidates(cohort, treatments), settings, progress),
    )
    return list(values)


@callback(
    Output("search-answer", "children"),
    Output("search-result", "children"),
    Output("search-chosen", "data"),
    Output("search-take", "disabled"),
    SEARCH.done,
    SEARCH.started,
    COHORT,
    *FORM,
    role="researcher",
)
def show(done: list | None, _started: int, cohort: str, *values: Any) -> tuple[Any, ...]:
    finished = SEARCH.done.component_id in ctx.triggered_prop_ids.values()
    key = ("feature search", *_question(done if finished and done else values))
    found: SearchResult | None = recalled(data.workspace(), cohort, key)
    if found is None:
        question = "Which features best describe how ill this cohort's patients are?"
        return question, empty("No result for these settings yet"), None, True
    return search_answer(found), search_results(found), list(found.chosen), False


@callback(
    Output("search-set", "value"),
    Input("search-chosen", "data"),
    Input("search-take", "n_clicks"),
    Input("search-default", "n_clicks"),
    role="researcher",
    prevent_initial_call=True,
)
def fill_set(chosen: list[str] | None, _take: int, _default: int) -> Any:
    return list(DEFAULT_FEATURES) if ctx.triggered_id == "search-default" else chosen or no_update


@callback(Output("search-listed", "children"), Input("search-set", "value"), role="researcher")
def list_set(names: list[str] | None) -> str:
    return "; ".join(feature(name).label for name in names or ())


@callback(
    Output("search-adopted", "children"),
    Input("search-adopt", "n_clicks"),
    COHORT,
    State("search-set", "value"),
    role="researcher",
)
def adopt(clicks: int | None, cohort: str, names: list[str] | None) -> str:
    workspace = data.workspace()
    settings = kept_settings(workspace, "livemap", cohort)
    if not clicks:
        kind = "the default" if set(settings.features) == set(DEFAULT_FEATURES) else "an adopted"
        return f"The map now uses {kind} set of {len(settings.features)} features."
    settings = replace(settings, features=tuple(names or ()))
    # Fitted first, so that a set which cannot make a map is never kept.
    model = fitted(workspace, "livemap", cohort, settings)
    keep_settings(workspace, "livemap", cohort, settings)
    return f"Adopted. The map now uses {len(model.features)} features. {reference_note(model)}"


def _form(view: View) -> list[html.Div]:
    fields = []
    for name, (label, options) in SWITCHES.items():
        value = view.choice(name, options, next(iter(options)))
        fields.append(
            field(label, dcc.RadioItems(options, value, id=f"search-{name}", inline=True))
        )
    for name, label in NUMBERS.items():
        value = view.number(name, getattr(SearchSettings, name))
        fields.append(
            field(label, dcc.Input(value, id=f"search-{name}", type="number", debounce=0.5))
        )
    sizes = view.text("sizes", ", ".join(map(str, SearchSettings.sizes)))
    return [*fields, field("Subset sizes", dcc.Input(sizes, id="search-sizes", debounce=0.5))]


def _question(values: Any) -> tuple[SearchSettings, str]:
    estimator, grouped, treatments, population, generations, repeats, sizes = values
    words = re.findall(r"[^,\s]+", sizes or "")
    swept = tuple(int(word) if word.isdecimal() else 0 for word in words)
    settings = SearchSettings(
        estimator, grouped == "yes", True, population, generations, repeats, swept
    )
    return settings, treatments


def _candidates(cohort: str, treatments: str) -> Candidates:
    return remembered(
        data.workspace(),
        cohort,
        ("patient-days", treatments),
        lambda: patient_days(data.cohort(cohort), treatments == "yes"),
    )
