"""Quick work on the columns of a table of events: keys, runs of rows, and categories of text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd


def stay_time_key(stay: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """One sortable integer for (stay, time). 2**36 seconds span the years 900 to 3000."""
    return (stay.astype("int64") << 36) + seconds + (1 << 35)


def spans(first: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The runs first[i], first[i] + 1, ... of counts[i] numbers each, end to end."""
    return np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def concat_events(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Stack frames with the same columns; `pd.concat` would turn unlike categories to text."""
    return pd.DataFrame(
        {
            name: stack_categories([frame[name].array for frame in frames])
            if isinstance(dtype, pd.CategoricalDtype)
            else np.concatenate([frame[name].to_numpy() for frame in frames])
            for name, dtype in frames[0].dtypes.items()
        },
        copy=False,
    )


def stack_categories(columns: list[pd.Categorical]) -> pd.Categorical:
    if len(columns) == 1:
        return columns[0]
    # Several times quicker than `union_categoricals`, which looks each row up again.
    words = [column.categories for column in columns]
    places, distinct = words[0].append(words[1:]).factorize()
    places = places.astype(np.min_scalar_type(-len(distinct) - 1))
    recoders = np.split(places, np.cumsum([len(own) for own in words[:-1]]))
    codes = [
        np.append(recoder, places.dtype.type(-1))[column.codes]
        for recoder, column in zip(recoders, columns, strict=True)
    ]
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(distinct), validate=False)


def text_column(frame: pd.DataFrame, name: str) -> pd.Categorical:
    """A column as categories of text; all empty when the frame lacks it."""
    return text_categories(frame[name]) if name in frame else repeated_text(None, len(frame))


def repeated_text(text: str | None, size: int) -> pd.Categorical:
    dtype = text_dtype((text,) if text is not None and size else ())
    codes = np.full(size, len(dtype.categories) - 1, "int8")
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


@lru_cache(maxsize=256)
def text_dtype(words: tuple[str, ...]) -> pd.CategoricalDtype:
    """Making one takes longer than most work on a small column."""
    return pd.CategoricalDtype(pd.Index(words, dtype="str"))


def text_categories(texts: Any) -> pd.Categorical:
    column = texts.array if isinstance(texts, pd.Series) else texts
    if not isinstance(column, pd.Categorical):
        column = pd.Categorical(column)
    if column.categories.dtype == "str":
        return column
    return pd.Categorical.from_codes(column.codes, column.categories.astype("str"), validate=False)
