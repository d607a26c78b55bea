"""Building the raw events that `cleaning.clean` takes, from the tables of a clinical database."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import concat_events, repeated_text, spans, stay_time_key, text_categories, text_dtype
from ..concepts.variables import label_of
from ..records import TIME
from ..report import EXAMPLES_KEPT, ImportReport
from .numbers import read_numbers

UNUSED = "item that no analysis uses"
LOOK_BACK = pd.Timedelta(hours=24)
INFECTION_LOOK_BACK = pd.Timedelta(days=14)
"""Courses and cultures from before admission still say what the patient is treated for."""
CULTURE_TAKES = pd.Timedelta(hours=48)
SUSCEPTIBILITY_TAKES = pd.Timedelta(hours=72)
"""Assumed where a source dates only the specimen, so that no model sees a result as it is drawn."""
DEATH_CHARTED_WITHIN = pd.Timedelta(hours=6)
"""A death this soon after leaving the unit is the unit's."""

_INFECTION = (
    "antibiotic",
    "antibiotic_order",
    "blood_culture",
    "other_culture",
    "resistant_to",
    "intermediate_to",
    "susceptible_to",
)
_REMARK = re.compile(r"(-->|[.,;](\s|$)).*", re.DOTALL)
_STANDING = ("weight", "height", "treatment_limit", "comfort_care")
_AS_WRITTEN = ("route", "specimen", "concentration")
_TEXTS = ("stay_id", "variable", "unit", "text", "detail", "convention", *_AS_WRITTEN)
_OTHERS = {
    "time": (TIME, "NaT"),
    "known_at": (TIME, "NaT"),
    "end": (TIME, "NaT"),
    "value": ("float64", np.nan),
    "comparator": ("int8", 0),
}


def events_of(rows: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """One raw event a row. Each column is given, or taken from `rows`, or left empty."""
    made: dict[str, Any] = {}
    for name in _TEXTS:
        texts = _column(rows, columns, name)
        made[name] = text_categories(texts) if np.ndim(texts) else repeated_text(texts, len(rows))
    for name, (dtype, empty) in _OTHERS.items():
        values = _column(rows, columns, name)
        if np.ndim(values):
            made[name] = pd.Series(values, copy=False).to_numpy(dtype)
        else:
            made[name] = np.full(len(rows), empty if pd.isna(values) else values, dtype)
    return pd.DataFrame(made, copy=False)


def _column(rows: pd.DataFrame, given: Mapping[str, Any], name: str) -> Any:
    """What `rows.assign` would give, in far less time. One value for all is left as it is."""
    if name not in given:
        return rows[name] if name in rows else None  # noqa: SIM401
    column = given[name]
    return column.reindex(rows.index) if isinstance(column, pd.Series) else column


def relabelled(column: pd.Series, label: Callable[[Any], str | None]) -> pd.Series:
    """`label` of each value, asked once for each distinct one."""
    codes, labels = _labelled(column, label)
    names = [name for name in dict.fromkeys(labels) if name is not None]
    places = {name: place for place, name in enumerate(names)}
    recoded = np.array([*(places.get(name, -1) for name in labels), -1], "int32").take(codes)
    words = pd.Categorical.from_codes(recoded, dtype=text_dtype(tuple(names)), validate=False)
    return pd.Series(words, column.index, copy=False)


def _labelled(column: pd.Series, label: Callable[[Any], Any]) -> tuple[np.ndarray, list[Any]]:
    codes, distinct = pd.factorize(column.array)
    return codes, [label(value) for value in distinct.tolist()]


def first_match(patterns: Mapping[str, str]) -> Callable[[str], str | None]:
    """Labels a text with the first key whose pattern occurs in it, in any letter case."""
    return _first_match(tuple(patterns.items()))


@lru_cache(maxsize=256)
def _first_match(patterns: tuple[tuple[str, str], ...]) -> Callable[[str], str | None]:
    compiled = [(label, re.compile(pattern, re.IGNORECASE)) for label, pattern in patterns]

    @lru_cache(maxsize=4096)  # each batch of a database has much the same words
    def labelled(text: str) -> str | None:
        return next((label for label, pattern in compiled if pattern.search(text)), None)

    return labelled


def matches(column: pd.Series, pattern: str) -> pd.Series:
    codes, labels = _labelled(column, first_match({"yes": pattern}))
    return pd.Series(np.array([*labels, None], bool).take(codes), column.index, copy=False)


def numbers_in(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The value and comparator that open each text: `<0.02`, `40%`, `4-->(E4) spontaneous`."""
    codes, distinct = pd.factorize(column)
    texts = [_REMARK.sub("", text).strip() for text in distinct.astype("str").tolist()]
    numbers = read_numbers(pa.array(texts, pa.string()), "point")
    return np.append(numbers.value, np.nan)[codes], np.append(numbers.comparator, np.int8(0))[codes]


def in_celsius(readings: pd.Series) -> pd.Series:
    """For a field meant for Celsius, in which a number such as 98.6 can only be Fahrenheit."""
    return readings.mask(readings.between(86, 111), (readings - 32) / 1.8)


def only(
    rows: pd.DataFrame, kept: Any, reason: str, report: ImportReport, words: pd.Series | None = None
) -> pd.DataFrame:
    """The rows that are `kept`. The others are counted, and their commonest `words` shown."""
    count, examples = len(rows) - int(np.count_nonzero(kept)), []
    if count and words is not None:
        counts = words[~np.asarray(kept)].value_counts()
        examples = [str(word) for word in counts[counts > 0].index[:EXAMPLES_KEPT]]
    report.leave_out(reason, count, examples)
    return rows[kept]


def used(
    rows: pd.DataFrame, kept: Any, table: str, report: ImportReport, words: pd.Series | None = None
) -> pd.DataFrame:
    return only(rows, kept, f"{UNUSED} ({table})", report, words)


def understood(
    meanings: pd.Series, words: pd.Series, variable: str, report: ImportReport
) -> pd.Series:
    """Which rows have a meaning. The report lists the words of the others, with their counts."""
    strange, label = words[meanings.isna()], label_of(variable)
    for word, count in strange.value_counts().items():
        if count:
            report.count_word(variable, str(word), count)
    report.leave_out(f"unknown word ({label})", strange.count())
    report.leave_out(f"no usable value ({label})", len(strange) - strange.count())
    return meanings.notna()


def held_until_next(rows: pd.DataFrame, series: Sequence[str], at_most: pd.Timedelta) -> pd.Series:
    """Ends for readings of something that runs, where the source seldom records the stop."""
    ordered = rows.sort_values("time", kind="stable")
    following = ordered.groupby(list(series), dropna=False).time.shift(-1)
    return pd.Series(np.fmin(following, ordered.time + at_most)).reindex(rows.index)


def by_patient(
    rows: pd.DataFrame, stays: pd.DataFrame, look_back: pd.Timedelta, report: ImportReport
) -> pd.DataFrame:
    """A copy of each row for every stay of its patient that it falls in or shortly before.

    The copy has that stay's `stay_id`, and its position in `stays` as `stay`.
    """
    patients = pd.Index(stays.subject_id.unique())
    dated = np.flatnonzero(rows.time.notna())

    def keys(frame: pd.DataFrame, times: pd.Series) -> np.ndarray:
        seconds = times.to_numpy(TIME).view("int64")
        return stay_time_key(patients.get_indexer(frame.subject_id), seconds)

    key = keys(rows, rows.time)[dated]
    order = np.argsort(key, kind="stable")
    first = np.searchsorted(key[order], keys(stays, stays.opens - look_back))
    counts = np.searchsorted(key[order], keys(stays, stays.closes), side="right") - first
    stay = np.repeat(np.arange(len(stays)), counts)
    taken = dated[order[spans(first, counts)]]
    report.leave_out("outside the ICU stay", len(rows) - int(np.count_nonzero(np.bincount(taken))))
    joined = rows.take(taken).reset_index(drop=True)
    return joined.assign(
        stay=stay, stay_id=pd.Categorical.from_codes(stay, pd.Index(stays.stay_id))
    )


def within_stays(
    parts: Sequence[pd.DataFrame], stays: pd.DataFrame, report: ImportReport
) -> pd.DataFrame:
    """The parts as one table, less what lies after each stay or too long before it."""
    raw = concat_events(parts)
    bounds = stays.set_index("stay_id").reindex(raw.stay_id.cat.categories)
    admitted, ended = (
        bounds[n].to_numpy(TIME)[raw.stay_id.cat.codes] for n in ("admitted", "ended")
    )
    early = admitted - np.fmax(raw.time, raw.end)
    stale = (early > LOOK_BACK) & ~raw.variable.isin(_STANDING)
    stale &= (early > INFECTION_LOOK_BACK) | ~raw.variable.isin(_INFECTION)
    return only(raw, ~(stale | (raw.time > ended)), "outside the ICU stay", report)
