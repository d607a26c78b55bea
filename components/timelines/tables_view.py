"""The paper's five tables."""

import math

import pandas as pd
from dash import html

from core.analyses.timelines import Clustering, Model, PaperTable

from ..frame import Child, card
from ..numbers import number
from ..states import empty
from ..table import column, table
from .ids import Id
from .words import column_label, unit_factor


def tables_answer(model: Model) -> str:
    crossing = next((found for found in model.overview.tables if found.number == 4), None)
    if crossing is None or math.isnan(crossing.p_value):
        return "The paper's tables, as far as this cohort can fill them."
    verdict = "go together more" if crossing.p_value < 0.05 else "go together no more clearly"
    return (
        f"The paper's five tables, for this cohort. Therapy and monitoring clusters {verdict} "
        f"than they do between different patients (p = {crossing.p_value:.3f})."
    )


def tables_view(model: Model, si: bool) -> list[Child]:
    cards: list[Child] = [
        _paper_table(model, at, found, si) for at, found in enumerate(model.overview.tables)
    ]
    if model.therapy is None:
        cards.append(
            empty("Tables 1, 4 and 5 need antibiotics, which this cohort does not record.")
        )
    return cards


def _paper_table(model: Model, at: int, found: PaperTable, si: bool) -> html.Section:
    frame, limits = found.frame, found.number == 3
    if limits:
        frame = _limits_in_units(model.monitoring, frame, si)
    first, *others = frame.columns
    shown = [column(first, first, width=220, pinned="left")]
    for name in others:
        real = frame[name].dtype.kind == "f"
        shown.append(
            column(
                name, name, (2 if limits else 1) if real else 0, real and not limits, minWidth=68
            )
        )
    note = None
    if not math.isnan(found.chi_square):
        note = f"Chi-square {number(found.chi_square, 1)}, as the paper counts it. "
        if found.number < 3:
            note += "It has no p-value, since the clusters were made from these levels."
        elif not math.isnan(found.p_value):
            note += (
                f"p = {found.p_value:.3f} from {found.permutations} permutations of whole "
                f"patients, which can give no less than {1 / (found.permutations + 1):g}."
            )
    title = f"Table {found.number}. {found.title}"
    return card(title, table(f"{Id.TABLE}-{at}", frame, shown, label=title), note=note)


def _limits_in_units(clustering: Clustering, frame: pd.DataFrame, si: bool) -> pd.DataFrame:
    frame = frame.copy()
    names, measures = frame.pop("variable").dropna(), frame.select_dtypes("float").columns
    factors = pd.Series([unit_factor(clustering, name, si) for name in names], names.index)
    frame[measures] = frame[measures].mul(factors.reindex(frame.index, fill_value=1), axis=0)
    frame.loc[names.index, "Parameter"] = [column_label(clustering, name, si) for name in names]
    return frame
