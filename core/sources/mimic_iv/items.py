"""The item mapping."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ...concepts.variables import read_data_file
from ..raw import relabelled

ITEMS = read_data_file(Path(__file__).with_name("items.toml"))
Groups = Mapping[str, list[int]]


def ids_of(*tables: Groups) -> list[int]:
    return [item for groups in tables for items in groups.values() for item in items]


def named(items: pd.Series, groups: Groups) -> pd.Series:
    """The name of each item's group; empty for an item in none."""
    return relabelled(items, {i: name for name, ids in groups.items() for i in ids}.get)


def only_for(convention: str, chosen: pd.Series | np.ndarray) -> "pd.Categorical[str]":
    """A `convention` column that hides the chosen rows from every other convention."""
    return pd.Categorical.from_codes(np.asarray(chosen, "int8") - 1, pd.Index([convention]))
