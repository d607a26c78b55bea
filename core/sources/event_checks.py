"""Each raw row in standard units and words, or the reason why it cannot be."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arrays import text_column
from ..concepts.answers import flag
from ..concepts.strengths import pump_conversion
from ..concepts.units import conversion, is_flow, is_per_time, is_si, unit_key
from ..concepts.variables import VARIABLES, Variable
from ..records import DOSE_UNKNOWN, IN_SI_UNITS, NOT_PER_KG, TIME, TRACE_RATE
from . import meaning

LONGEST_STAY_DAYS = 730
_HEAVIEST_KG = 150  # bounds a rate that comes without a weight
_FIO2 = ("fio2", "gas_fio2")
_PUSHED = ("epinephrine", "phenylephrine")
_CONTAINERS = re.compile(r"(?i)(vial|amp|ampo?ule|bag|syringe|dose)s?")
_NEEDS_NUMBER = ("drug_level", "drug_rate", "mic")
REASONS = (
    "unknown variable",
    "no time",
    "unknown unit",
    "no usable value",
    "implausible value",
    "oxygen flow typed as FiO2",
    "ends before it starts",
    f"lasts over {LONGEST_STAY_DAYS} days",
    meaning.UNKNOWN_SPECIMEN,
    *meaning.EXCLUSIONS,
)
_UNKNOWN, _NO_TIME, _BAD_UNIT, _NO_VALUE, _IMPLAUSIBLE, _FLOW, _BACKWARDS, _ENDLESS = range(8)
_FINE = -1


def check_events(raw: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Every row in standard units and words, and why it is unusable (empty when it is fine)."""
    time, end = _column(raw, "time", TIME, "NaT"), _column(raw, "end", TIME, "NaT")
    rows = _Checking(raw, end - time)
    known_at = _column(raw, "known_at", TIME, "NaT")
    for name, places in groups(text_column(raw, "variable")):
        if name in VARIABLES:
            rows.settle(VARIABLES[name], places)

    fault = rows.fault
    fault[end - time > np.timedelta64(LONGEST_STAY_DAYS, "D")] = _ENDLESS
    fault[end < time] = _BACKWARDS
    fault[np.isnat(time)] = _NO_TIME
    known_at[known_at <= time] = np.datetime64("NaT")
    columns = {
        "stay_id": text_column(raw, "stay_id"),
        "variable": rows.names.column(),
        "time": time,
        "known_at": known_at,
        "end": end,
        "value": rows.value,
        "comparator": _column(raw, "comparator", "int8", 0),
        "text": rows.words.column(),
        "detail": rows.details.column(),
        "convention": text_column(raw, "convention"),
    }
    reasons = pd.Series(pd.Categorical.from_codes(fault, pd.Index(REASONS)), raw.index)
    return pd.DataFrame(columns, raw.index, copy=False), reasons


class _Texts:
    """A column of text that is filled in, or changed, a group of rows at a time."""

    def __init__(self, start: pd.Categorical) -> None:
        self._start = start
        self._changes: list[tuple[np.ndarray, str]] = []

    def put(self, rows: np.ndarray, text: str) -> None:
        if text and len(rows):
            self._changes.append((rows, text))

    def column(self) -> pd.Categorical:
        if not self._changes:
            return self._start
        known = {text: code for code, text in enumerate(self._start.categories.tolist())}
        codes = self._start.codes.astype("int32")
        for rows, text in self._changes:
            codes[rows] = known.setdefault(text, len(known))
        return pd.Categorical.from_codes(codes, pd.Index(list(known), dtype="str"), validate=False)


class _Checking:
    """Raw rows on their way to standard ones, a variable at a time."""

    def __init__(self, raw: pd.DataFrame, lasts: np.ndarray) -> None:
        self._lasts = lasts
        said = ("unit", "text", "route", "specimen", "concentration", "convention")
        self._said = {name: text_column(raw, name) for name in said}
        self.value = _column(raw, "value", "float64", np.nan)
        self.fault = np.full(len(raw), _UNKNOWN, "int8")
        self.names, self.details = (_Texts(text_column(raw, n)) for n in ("variable", "detail"))
        self.words = _Texts(text_column(raw, ""))

    def settle(self, variable: Variable, rows: np.ndarray) -> None:
        self.fault[rows] = _FINE
        typed = self.value[rows]
        if variable.grades:
            wordless = rows[np.isnan(typed)]
            for (text,), at in self._alike(wordless, "text"):
                self.value[wordless[at]] = variable.find_grade(text)
        if variable.kind == "rate":
            self._rates(variable, rows)
        elif variable.unit:
            self._amounts(variable, rows)
        usable = ~np.isnan(self.value[rows])
        if meaning.is_worded(variable) or meaning.has_specimen(variable):
            worded = self._read(variable, rows, typed)
            if variable.kind in ("state", "culture"):
                usable, self.value[rows] = worded, np.nan
            elif variable.kind == "drug":
                usable = worded & (usable | (variable.name not in _NEEDS_NUMBER))
            else:
                usable |= worded
        self.fault[rows[~usable & (self.fault[rows] <= _ENDLESS)]] = _NO_VALUE

    def _alike(self, rows: np.ndarray, *columns: str) -> Iterator[tuple[list[str], np.ndarray]]:
        """Each distinct combination of these columns, with its places among the rows."""
        if not len(rows):
            return
        said = [self._said[name] for name in columns]
        key = np.zeros(len(rows), "int64")
        for column in said:
            if len(column.categories):
                key = pd.factorize(key * (len(column.categories) + 1) + column.codes[rows])[0]
        for at in np.split(np.argsort(key, kind="stable"), np.cumsum(np.bincount(key))[:-1]):
            codes = ((column, column.codes[rows[at[0]]]) for column in said)
            yield [column.categories[code] if code >= 0 else "" for column, code in codes], at

    def _amounts(self, variable: Variable, rows: np.ndarray) -> None:
        number, fault = self.value[rows], self.fault[rows]
        for (unit,), at in self._alike(rows, "unit"):
            if found := conversion(variable.name, unit):
                number[at] = number[at] * found.factor + found.offset
                self.details.put(
                    rows[at], IN_SI_UNITS if is_si(variable.name, unit) else found.flow
                )
            elif variable.name in meaning.DOSES and not _is_level(unit):
                number[at] = np.nan  # two tablets are still a dose
            else:
                fault[at] = np.where(np.isnan(number[at]), _FINE, _BAD_UNIT)
        if variable.name in _FIO2:
            # Fractions end at 1 and percentages start at 21, so the number tells which it is.
            fault[(number > 1.000001) & (number < 20.999) & (fault == _FINE)] = _FLOW
            number = np.where(number > 1.000001, number / 100, number)
        low, high = variable.plausible
        rounded = np.round(number, 6)
        fault[((rounded < low) | (rounded > high)) & (fault == _FINE)] = _IMPLAUSIBLE
        self.value[rows], self.fault[rows] = number, fault

    def _rates(self, variable: Variable, rows: np.ndarray) -> None:
        """A drug that runs is never left out for want of a believable dose."""
        name = variable.name
        for (unit, text, strength), at in self._alike(rows, "unit", "text", "concentration"):
            some = rows[at]
            number = self.value[some] * (flag(unit) != 0)  # `0.2 (off)`
            unknown = np.isnan(number) & meaning.tells_of_running(text)
            if (
                unit
                and (conversion(name, f"{unit}/min") or is_flow(f"{unit}/min"))
                and not is_per_time(unit)
            ):
                minutes = self._lasts[some] / np.timedelta64(1, "m")
                once = ~(minutes > 0) & (number > 0)
                # A chart's hourly mL and its shorthand mcg/kg are a pump's, unless a push is usual.
                if name not in _PUSHED and ("kg" in unit.casefold() or is_flow(f"{unit}/min")):
                    unknown |= once
                else:
                    self.fault[some[once]] = REASONS.index(meaning.NOT_INFUSED)
                number, unit = number / np.where(minutes > 0, minutes, 1), f"{unit}/min"
            found = (
                conversion(name, unit)
                or pump_conversion(name, unit, strength)
                or pump_conversion(name, unit, text, in_a_name=True)
            )
            if found:
                number = number * found.factor
                highest = variable.plausible[1] * (_HEAVIEST_KG if found.lacks_weight else 1)
                unknown |= np.round(number, 6) > highest
                self.details.put(some, NOT_PER_KG if found.lacks_weight else "")
            elif not _is_level(unit) and not _CONTAINERS.fullmatch(unit):
                unknown |= number > 0
            else:
                self.fault[some[number > 0]] = _BAD_UNIT
            self.fault[some[number < 0]] = _IMPLAUSIBLE
            number[np.isnan(number) & (flag(text) == 0)] = 0.0
            self.value[some] = np.where(unknown, TRACE_RATE, number)
            self.details.put(some[unknown], DOSE_UNKNOWN)

    def _read(self, variable: Variable, rows: np.ndarray, typed: np.ndarray) -> np.ndarray:
        """Store what the words say, and tell which rows have a word of their own."""
        worded = np.zeros(len(rows), bool)
        columns = ["route", "specimen", "convention"] + ["text"] * meaning.is_worded(variable)
        for said, at in self._alike(rows, *columns):
            parts = [(said, at)]
            if variable.kind in ("state", "culture") and not said[-1]:
                parts += [([*said[:-1], str(n)], at[typed[at] == n]) for n in (0, 1)]
            for words, some in parts:
                reading = meaning.read_words(variable.name, *words)
                self.words.put(rows[some], reading.word)
                self.details.put(rows[some], reading.detail)
                self.names.put(rows[some], reading.variable)
                worded[some] = bool(reading.word)
                if reading.fault:
                    self.fault[rows[some]] = REASONS.index(reading.fault)
        return worded


def _is_level(unit: str) -> bool:
    """Whether it is the unit of a drug's level in blood or urine, and so of no dose."""
    return unit_key(unit).endswith(("/l", "/dl", "/ml", "/24h"))


def _column(raw: pd.DataFrame, name: str, dtype: str, empty: object) -> np.ndarray:
    if name in raw:
        return raw[name].to_numpy(dtype, copy=True)
    return np.full(len(raw), empty, dtype)


def groups(column: "pd.Categorical[str] | pd.Categorical") -> Iterator[tuple[str, np.ndarray]]:
    """Each text that occurs, with its row numbers; the empty text stands for missing."""
    order = np.argsort(column.codes, kind="stable")
    edges = np.searchsorted(column.codes[order], np.arange(-1, len(column.categories) + 1))
    for code in np.flatnonzero(np.diff(edges)).tolist():
        yield column.categories[code - 1] if code else "", order[edges[code] : edges[code + 1]]
