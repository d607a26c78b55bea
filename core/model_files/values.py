"""A model's fields as JSON values and arrays. Its annotations, never a file, say what is built."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd

Built = TypeVar("Built")
Keep = Callable[[np.ndarray], str]
NUMERIC = "biuf"
"""numpy's kinds of array that a file may hold. Dates and Python objects are not among them."""
_ONLY_IF_SET = ("own", "own_features", "own_variables", "log_shift", "anchor")
"""Fields for a study's own features and clock. A file leaves them out while at their defaults."""


def flattened(value: object, keep: Keep) -> Any:
    """As JSON values. `keep` stores an array, and gives the name that stands for it."""
    match value:
        case Enum():
            return value.value
        case np.number() | np.bool_():
            return flattened(value.item(), keep)
        case None | int() | float() | str():
            return str(value) if isinstance(value, float) and not math.isfinite(value) else value
        case np.ndarray() if value.dtype.kind in NUMERIC:
            return keep(value)
        case pd.DataFrame() | pd.Series():
            return _table(value, keep)
        case tuple() | list() | frozenset():
            items = [flattened(item, keep) for item in value]
            return sorted(items) if isinstance(value, frozenset) else items
        case Mapping():
            return {str(flattened(key, keep)): flattened(one, keep) for key, one in value.items()}
    if is_dataclass(value):
        parts = {
            one.name: getattr(value, one.name)
            for one in fields(value)
            if one.name not in _ONLY_IF_SET or getattr(value, one.name) != one.default
        }
        return flattened(parts, keep)
    raise TypeError(f"A model file cannot hold a {type(value).__name__}.")


def _table(table: pd.DataFrame | pd.Series, keep: Keep) -> dict[str, Any]:
    def column(cells: pd.Series | pd.Index) -> Any:
        if cells.dtype.kind in NUMERIC:
            return flattened(cells.to_numpy(), keep)
        return msgspec.convert([None if pd.isna(one) else one for one in cells], list[str | None])

    def index(labels: pd.Index) -> dict[str, Any]:
        return {"name": labels.name, "cells": column(labels)}

    if isinstance(table, pd.Series):
        return {"index": index(table.index), "name": table.name, "cells": column(table)}
    cells = [column(one) for _, one in table.items()]
    return {"index": index(table.index), "names": index(table.columns), "cells": cells}


def built(kind: type[Built], flat: object, array: Callable[[str], np.ndarray]) -> Built:
    """The reverse of `flattened`. `array` gives the one that a name stands for."""

    def column(cells: Any) -> Any:
        if isinstance(cells, str):
            return array(cells)
        return pd.array(msgspec.convert(cells, list[str | None]), dtype="str")

    def index(labels: Any) -> pd.Index:
        return pd.Index(column(labels["cells"]), name=labels["name"])

    def foreign(kind: type, flat: Any) -> object:
        if kind is pd.Series:
            return pd.Series(column(flat["cells"]), index(flat["index"]), name=flat["name"])
        if kind is pd.DataFrame:
            cells = dict(enumerate(map(column, flat["cells"])))
            return pd.DataFrame(cells, index(flat["index"])).set_axis(index(flat["names"]), axis=1)
        return array(flat)

    # Not strict, since JSON has only text for an infinity or a NaN.
    return msgspec.convert(flat, kind, dec_hook=foreign, strict=False, str_keys=True)
