"""What a database's list of diagnoses says of sepsis."""

import pandas as pd

from ..concepts.diagnoses import names_sepsis
from .raw import relabelled


def coded_sepsis(keys: pd.Series, owners: pd.Series, *diagnoses: pd.Series) -> pd.Series:
    """1 or 0 for each key, and empty for one that owns no diagnosis at all."""
    named = pd.Series(False, owners.index)
    for column in diagnoses:
        named |= relabelled(column, lambda text: "yes" if names_sepsis(text) else None).notna()
    return keys.map(named.groupby(owners).any()).astype("float64")
