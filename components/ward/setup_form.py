"""The forms in which an admin sets up one ward."""

import uuid
from typing import Any

from dash import dcc, html

from core.analyses import warning
from core.concepts.variables import VARIABLES
from core.errors import AtlasError
from core.scores.critical import DEFAULT_LIMITS
from core.ward.setup import LONGEST_MINUTES, Setup, bounds_of

from ..controls import number_box
from ..frame import button, card, columns, field
from ..numbers import unit_text

SIDES = {"below": "Below", "above": "At or above"}
SEPARATOR = "="


def setup_form(setup: Setup) -> html.Div:
    """Drawn anew for each ward, so that no box remembers what was typed for another."""
    cards = columns(_burden(setup), _times(setup), _units(setup))
    return html.Div([cards, _limits(setup)], key=uuid.uuid4().hex, className="stack")


def stack(*parts: Any) -> html.Div:
    return html.Div(list(parts), className="stack")


def chosen_pairs(chosen: list[str] | None, each: str) -> dict[str, str]:
    """From a dropdown whose values join a name and what is chosen for it."""
    pairs = dict(pair.partition(SEPARATOR)[::2] for pair in chosen or ())
    if len(pairs) < len(chosen or ()):
        raise AtlasError(f"Choose one {each}.")
    return pairs


def _burden(setup: Setup) -> html.Section:
    declared = warning.Settings.declared()["burden"]
    box = number_box("wards-burden", setup.burden, declared.low, declared.high)
    return card(
        "Early warning",
        stack(field(declared.label, box), html.Div(button("Set the burden", "wards-set-burden"))),
        note=f"{declared.hint} The threshold follows from the model's patients, so a sicker ward "
        "has more. Critical values and the checks mark beds besides.",
    )


def _times(setup: Setup) -> html.Section:
    silent = number_box("wards-silent", setup.silent_minutes, 1, LONGEST_MINUTES, whole=True)
    old = number_box("wards-old", setup.old_minutes, 1, LONGEST_MINUTES, whole=True)
    return card(
        "Old data",
        stack(
            field("Feed silent after (min)", silent),
            field("A bed's data old after (min)", old),
            html.Div(button("Set the times", "wards-patience")),
        ),
    )


def _units(setup: Setup) -> html.Section:
    declared = [SEPARATOR.join(pair) for pair in setup.units.items()]
    offered = [
        (one.name, unit)
        for one in VARIABLES.values()
        if one.units
        for unit in (one.unit, *one.units)
    ]
    options = {
        SEPARATOR.join((name, unit)): f"{VARIABLES[name].label} in {unit}"
        for name, unit in (*offered, *setup.units.items())
    }
    choice = dcc.Dropdown(options, declared, multi=True, id="wards-units", placeholder="None")
    return card(
        "Units",
        stack(
            field("Values sent with no unit", choice),
            html.Div(button("Set the units", "wards-set-units")),
        ),
        note="For rows that arrive from now on. Others are read in the standard unit, or "
        "rejected where that is doubtful.",
    )


def _limits(setup: Setup) -> html.Section:
    fields = []
    for limit, default in zip(setup.limits, DEFAULT_LIMITS, strict=True):
        variable, unit = VARIABLES[limit.variable], unit_text(VARIABLES[limit.variable].unit)
        boxes = [
            html.Label([word, _box(limit.variable, side, value, usual)])
            for (side, word), value, usual in zip(
                SIDES.items(), bounds_of(limit), bounds_of(default), strict=True
            )
        ]
        legend = html.Legend(f"{variable.label} ({unit})" if unit else variable.label)
        fields.append(html.Fieldset([legend, *boxes]))
    return card(
        "Critical values",
        stack(
            html.Div(fields, className="ward-limits"),
            html.Div(button("Set the limits", "wards-set-limits")),
        ),
        note="An empty box takes the default, which it shows in grey. The defaults are for "
        "adults, and are model-labelled from common rapid-response and laboratory limits.",
    )


def _box(variable: str, side: str, value: float | None, usual: float | None) -> dcc.Input:
    """Text, since a number box reports a mistyped value as an empty one."""
    return dcc.Input(
        "" if value == usual else f"{value:g}",
        id={"limit": variable, "side": side},
        placeholder="none" if usual is None else f"{usual:g}",
    )
