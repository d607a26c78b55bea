"""Two patients at one hour, side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from dash import html

from core.analyses.livemap import Model, explain, place
from core.records import Cohort
from core.scores.hourly import as_known
from core.scores.sofa import ORGANS, sofa

from ..downloads import STAY
from ..graph import BLANK, Figure, figure, plain
from ..numbers import number
from ..patient_links import patient_link
from ..theme import INK, ORGAN_LABELS
from .cohort_map import PAIR_COLOURS
from .words import feature_value, plain_table

_FEATURES = 8
_SHORT = {"respiration": "Resp", "coagulation": "Coag", "cardiovascular": "Circ"}


def side_by_side(
    model: Model, cohort: str, stays: Sequence[Cohort], hour: int, si: bool
) -> tuple[str, html.Table | None, Figure]:
    """A sentence, a table and a figure."""
    for letter, stay in zip("AB", stays, strict=True):
        if (last := len(as_known(stay)) - 1) < hour:
            return f"The record of {letter} ends at hour {last}.", None, BLANK
    first, second = rows = [_at(model, stay, hour) for stay in stays]
    organs = [html.Abbr(_SHORT.get(o, ORGAN_LABELS[o]), title=ORGAN_LABELS[o]) for o in ORGANS]
    header: tuple[str | html.Abbr, ...] = ("Stay", "SOFA", *organs, "Distance", "Features used")
    table: list[tuple[str | html.A, ...]] = [
        (
            patient_link(cohort, row.stay_id, hour, f"{letter}: {row.stay_id}"),
            ("≥" if row.sofa_at_least else "") + number(row.sofa),
            *(number(row[f"sofa_{organ}"]) for organ in ORGANS),
            number(row.distance, 2),
            f"{row.measured} of {row.features}",
        )
        for letter, row in zip("AB", rows, strict=True)
    ]
    totals = f"Both have SOFA {_total(first if first.sofa_at_least else second)}"
    if np.isnan(first.sofa + second.sofa):
        totals = "They do not both have a SOFA total"
    elif first.sofa != second.sofa:
        totals = f"A has SOFA {_total(first)} and B has {_total(second)}"
    sentence = f"{totals} at hour {hour}. A {_where(first)}; B {_where(second)}."
    features = [
        explain(model, stay, hour).assign(stay_id=row.stay_id).set_index("feature", drop=False)
        for stay, row in zip(stays, rows, strict=True)
    ]
    about = f"A is stay {first.stay_id} and B is {second.stay_id}, at hour {hour}"
    measure = "Deviation from the reference (SD)"
    if model.settings.reference == "own":
        measure = f"Change since their own hour {model.settings.baseline_hour} (SD)"
    return sentence, plain_table(header, table), _deviations(model, features, si, about, measure)


def _at(model: Model, stay: Cohort, hour: int) -> pd.Series:
    return pd.concat([place(model, stay).iloc[hour], sofa(as_known(stay)).iloc[hour]])


def _total(row: pd.Series) -> str:
    return number(row.sofa) + (" or more" if row.sofa_at_least else "")


def _where(row: pd.Series) -> str:
    if np.isnan(row.distance):
        return "has no distance"
    return f"is at {row.distance:.2f}" + (f" ({row.driver})" if pd.notna(row.driver) else "")


def _deviations(
    model: Model, features: Sequence[pd.DataFrame], si: bool, about: str, measure: str
) -> Figure:
    first, second = (table.deviation.fillna(0) for table in features)
    names = (first - second).abs().nlargest(_FEATURES).index
    traces, tables = [], []
    for (letter, colour), table in zip(PAIR_COLOURS.items(), features, strict=True):
        shown = table.loc[names]
        values = [
            feature_value(model, *one, si) for one in zip(shown.feature, shown.value, strict=True)
        ]
        columns = {"Patient": letter, STAY: shown.stay_id, "Feature": shown.label, "Value": values}
        tables.append(pd.DataFrame({**columns, measure: shown.deviation.round(2)}))
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": letter,
                "x": shown.deviation.fillna(0).to_numpy().round(2),
                "y": [plain(label) for label in shown.label],
                "text": [f"{letter}: {plain(value)}" for value in values],
                "textposition": "outside",
                "textfont": {"color": INK, "size": 11},
                "constraintext": "none",
                "cliponaxis": False,
                "marker": {"color": colour},
                "hoverinfo": "x+y+text",
            }
        )
    reach = 1.6 * max(1, first[names].abs().max(), second[names].abs().max())
    title = {"text": measure}
    return figure(
        traces,
        table=pd.concat(tables, ignore_index=True),
        about=about,
        xaxis={"title": title, "zeroline": True, "range": [-reach, reach]},
        yaxis={"autorange": "reversed", "showgrid": False},
        margin={"t": 8},
        showlegend=False,
    )
