"""A study's own facts, from checked rows to columns of the stays."""

import numpy as np
import pandas as pd

from ...concepts.own import OwnFact
from ...errors import AtlasError
from ...records import TIME
from .rows import Rows

_A_CHILDHOOD = pd.Timedelta(days=15 * 365)


def fact_column(
    fact: OwnFact, rows: Rows, stay: np.ndarray, stays: pd.DataFrame
) -> tuple[pd.Series, np.ndarray]:
    """Also gives the rows that disagree with another of their stay, which then has no value."""
    chosen = rows.having("variable", fact.name)
    if fact.kind == "text":
        said = rows["text"].take(chosen).strings()
    else:
        said = rows["time"][chosen].view(TIME) if fact.kind == "time" else rows["value"][chosen]
    by_stay = pd.Series(said).groupby(stay[chosen])
    agreed = by_stay.first()[by_stay.nunique() == 1]
    column = agreed.reindex(stays.index)
    if fact.kind == "time" and (stays.admitted - column).median() > _A_CHILDHOOD:
        raise AtlasError(
            f"{fact.label!r} mostly lies over 15 years before admission, as a date of birth does. "
            "A cohort never holds that. Map it to born, which gives the age."
        )
    return column, chosen & ~np.isin(stay, agreed.index)
