"""The Feature search page's controls and places."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from dash import html
from dash.development.base_component import Component

from core.analyses.livemap import SearchSettings, feature
from core.analyses.settings import HINDSIGHT
from core.features.own import OwnFeatures

from ..controls import menu
from ..frame import button, card, field
from ..navigation import page_link
from ..settings_form import SettingsForm, Typed

FORM = SettingsForm(
    "search",
    SearchSettings,
    [name for name in SearchSettings.declared() if name not in ("threshold", "seed")],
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


def search_card(typed: Typed, own: OwnFeatures) -> html.Section:
    facts = {one.name: one.title for one in own if one.kind != "variable"}
    form = FORM.layout(typed, {"own_facts": facts})
    return card("Search", form, html.P(id=Id.TIME, className="search-line", role="status"))


def feature_card(
    cohort: str, on_offer: Iterable[str], adopted: Sequence[str], adopt: Component, own: OwnFeatures
) -> html.Section:
    labels = dict(sorted(((n, feature(n, own).label) for n in on_offer), key=lambda pair: pair[1]))
    hint = HINDSIGHT if any(one.kind != "variable" for one in own) else None
    actions = [
        adopt,
        button("Take the search's set", Id.TAKE),
        button("Take the default set", Id.DEFAULT),
        page_link("Open the map", "/map", cohort),
    ]
    return card(
        "The map's features",
        field(
            "Set to adopt", menu(Id.SET, labels, list(adopted), multi=True, clearable=True), hint
        ),
        html.P(id=Id.LISTED, className="search-line"),
        html.Div(actions, className="job"),
        html.P(id=Id.ADOPTED, role="status", className="search-line"),
        note="The set is kept for this cohort: its map, patient pages and comparisons use it.",
    )
