"""How the live map's features and references are put into words."""

import math
from collections.abc import Iterable, Sequence

from dash import html
from dash.development.base_component import Component

from core.analyses.livemap import Model, feature
from core.features.own import OwnFeatures

from ..numbers import measurement, number, unit_text


def feature_value(model: Model, name: str, value: float, si: bool) -> str:
    one = feature(name, model.own)
    if math.isnan(value):
        return "not measured"
    if one.levels:
        return one.levels[int(value)].replace("_", " ")
    if one.variable:
        return measurement(one.variable, value, si)
    return f"{number(value, one.decimals)} {unit_text(one.unit)}".strip()


def feature_list(names: Iterable[str], own: OwnFeatures) -> str:
    return ", ".join(feature(name, own).label for name in names)


def zone_name(model: Model) -> str:
    return "Little change" if model.settings.reference == "own" else "Reference zone"


def basis(measured: int, features: int, unused: str | float | None = None) -> str:
    """What a distance rests on, from those columns of `place`."""
    text = f"{measured} of {features} features used"
    return f"{text}; this map cannot use {unused}" if isinstance(unused, str) else text


def reference_note(model: Model) -> str:
    note = model.training.rule
    if model.settings.reference == "own":
        note = (
            f"Each patient is measured from their state at hour {model.settings.baseline_hour}, "
            f"so far means changed, for better or worse. The reference sets only the scale. {note}"
        )
    if model.left_out:
        note += f" Left out for lack of data: {feature_list(model.left_out, model.own)}."
    return note


def plain_table(
    header: Sequence[str | Component], rows: Iterable[Sequence[str | Component]]
) -> html.Table:
    """A few rows, each named by its first cell."""
    head = html.Thead(html.Tr([html.Th(cell, scope="col") for cell in header]))
    body = [html.Tr([html.Th(name, scope="row"), *map(html.Td, rest)]) for name, *rest in rows]
    return html.Table([head, html.Tbody(body)], className="map-table")
