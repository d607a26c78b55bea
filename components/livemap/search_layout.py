"""The Feature search page's controls and places."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from dash import html
from dash.development.base_component import Component

from core.analyses.livemap import SearchSettings, feature

from ..controls import menu
from ..frame import button, card, field
from ..navigation import page_link
from ..settings_form import SettingsForm, Typed

FORM = SettingsForm(
    "search",
    SearchSettings,
    ("estimator", "grouped", "treatments", "population", "generations", "repeats", "sizes"),
)
METHOD = (
    "Ten patients are left out and the rest are split 4:1. A genetic algorithm seeks the subset "
    "that best predicts each day's SOFA, by 5-fold error within the training set. Death plays "
    "no part.",
    "One run at each size chooses the size. The runs are then repeated with fresh folds; the final "
    "set is what over 10% of them picked, joined with one further run.",
)


class Id(StrEnum):
    TIME = "search-time"
    SET = "search-set"
    LISTED = "search-listed"
    TAKE = "search-take"
    DEFAULT = "search-default"
    ADOPTED = "search-adopted"


def search_card(typed: Typed) -> html.Section:
    return card(
        "Search", FORM.layout(typed), html.P(id=Id.TIME, className="search-line", role="status")
    )


def feature_card(
    cohort: str, on_offer: Iterable[str], adopted: Sequence[str], adopt: Component
) -> html.Section:
    names = sorted(on_offer, key=lambda name: feature(name).label)
    labels = {name: feature(name).label for name in names}
    actions = [
        adopt,
        button("Take the search's set", Id.TAKE),
        button("Take the default set", Id.DEFAULT),
        page_link("Open the map", "/map", cohort),
    ]
    return card(
        "The map's features",
        field("Set to adopt", menu(Id.SET, labels, list(adopted), multi=True, clearable=True)),
        html.P(id=Id.LISTED, className="search-line"),
        html.Div(actions, className="job"),
        html.P(id=Id.ADOPTED, role="status", className="search-line"),
        note="The set is kept for this cohort: its map, patient pages and comparisons use it.",
    )
