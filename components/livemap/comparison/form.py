"""The controls that define two groups, and the design that their values spell."""

import re
from collections.abc import Sequence
from typing import Any

from dash import dcc, html

from core.analyses.livemap import Design

from ...frame import field
from ...url import View

MOST_DAYS = 28
_PARTS = ("name", "criteria", "youngest", "oldest", "stays")
CONTROLS = (*(f"{side}-{part}" for side in "ab" for part in _PARTS), "days", "randomised")
"""Each is a key of the address, and with "compare-" before it the id of its control."""


def form_values(view: View, suggested: Design | None) -> dict[str, Any]:
    values: dict[str, Any] = {
        "days": view.number("days", Design.days, 1, MOST_DAYS),
        "randomised": view.choice("randomised", ("yes", "no"), "yes"),
    }
    for at, side in enumerate("ab"):
        criteria = view.json(
            f"{side}-criteria", list(suggested.groups[at].criteria) if suggested else []
        )
        values |= {
            f"{side}-name": view.text(f"{side}-name", ""),
            f"{side}-criteria": [str(criterion) for criterion in criteria],
            f"{side}-youngest": view.number(f"{side}-youngest", None),
            f"{side}-oldest": view.number(f"{side}-oldest", None),
            f"{side}-stays": view.text(f"{side}-stays", ""),
        }
    return {name: values[name] for name in CONTROLS}


def design_of(values: Sequence[Any]) -> Design | None:
    """From the values of CONTROLS, in order; None while both groups are blank."""
    *parts, days, randomised = values
    if all(part in (None, "", []) for part in parts):
        return None
    for at in (0, 5):
        name, criteria, youngest, oldest, stays = parts[at : at + 5]
        ids = tuple(filter(None, re.split(r"[,;\s]+", stays or "")))
        parts[at : at + 5] = criteria or (), youngest, oldest, ids, name or ""
    values = [*parts, days, randomised == "yes"]
    return Design(*values)


def group_form(values: dict[str, Any], criteria: list[str]) -> list[html.Div]:
    def control(kind: Any, name: str, **more: Any) -> Any:
        return kind(id=f"compare-{name}", value=values[name], **more)

    def group(side: str) -> html.Div:
        letter, typed = side.upper(), {"debounce": 0.4, "autoComplete": "off"}
        options = list(dict.fromkeys([*criteria, *values[f"{side}-criteria"]]))
        who = control(
            dcc.Dropdown, f"{side}-criteria", options=options, multi=True, placeholder="Everyone"
        )
        fields = [
            field(f"Group {letter}", who),
            field(
                f"{letter}: age from",
                control(dcc.Input, f"{side}-youngest", type="number", **typed),
            ),
            field(
                f"{letter}: age to", control(dcc.Input, f"{side}-oldest", type="number", **typed)
            ),
            field(
                f"{letter}: only these stays",
                control(dcc.Input, f"{side}-stays", placeholder="Ids, with commas", **typed),
            ),
            field(
                f"{letter}: name",
                control(dcc.Input, f"{side}-name", placeholder="Optional", maxLength=40, **typed),
            ),
        ]
        return html.Div(fields, className="compare-group")

    randomised = control(
        dcc.RadioItems, "randomised", options={"yes": "Yes", "no": "No"}, inline=True
    )
    days = control(dcc.Input, "days", type="number", min=1, max=MOST_DAYS, step=1)
    shared = [field("Days", days), field("Arms were randomised", randomised)]
    return [group("a"), group("b"), html.Div(shared, className="form-row")]
