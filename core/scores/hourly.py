"""A cohort on a grid of clock hours, either as finally recorded or as known at each hour."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from ..arrays import spans
from ..concepts.bands import nudged
from ..concepts.variables import VARIABLES
from ..records import ADMISSION, TIME, Cohort
from .conventions import BEDSIDE, Convention
from .covering import cover_argmax, cover_sum, pick
from .pressure import with_missing_means
from .readings import HOUR, NEVER, Readings, clock_hour

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
ByRow = TypeVar("ByRow", np.ndarray, pd.DataFrame)


def as_known(cohort: Cohort) -> Hourly:
    """Each hour holds only what had arrived by its end. For every model and prediction."""
    return Hourly(cohort, BEDSIDE, hindsight=False)


def final(cohort: Cohort, convention: Convention = BEDSIDE) -> Hourly:
    """Each value stands at the time it was true. For looking back."""
    return Hourly(cohort, convention, hindsight=True)


def cached_on_cohort(
    function: Callable[Concatenate[Hourly, Arguments], Result],
) -> Callable[Concatenate[Hourly, Arguments], Result]:
    """Keep the result with the cohort. Callers share it, so none may write to it.

    The function takes an `Hourly` first, and its other arguments must be hashable.
    """

    @wraps(function)
    def recall(hourly: Hourly, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        view = (hourly.convention.name, hourly.hindsight)
        key = (function.__module__, function.__name__, view, arguments, *named.items())
        if key not in hourly.cohort.memo:
            hourly.cohort.memo[key] = function(hourly, *arguments, **named)
        return hourly.cohort.memo[key]

    return recall


def over_whole_stay(
    function: Callable[Concatenate[Hourly, Arguments], ByRow],
) -> Callable[Concatenate[Hourly, Arguments], ByRow]:
    """For a function that looks at earlier rows, which an anchored cohort's grid leaves out.

    It gives one value a row, and with this the same one whatever the hours count from.
    """

    @wraps(function)
    def cut(hourly: Hourly, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> ByRow:
        whole = hourly.from_admission
        found = function(whole, *arguments, **named)
        if whole is hourly:
            return found
        stay, hour = hourly.stay, hourly.clock - whole.origin[hourly.stay]
        rows = whole.first_rows[stay] + hour
        outside = (hour < 0) | (rows > whole.last_rows[stay])
        if outside.any():  # an anchor before admission gives rows that only this grid has
            rows[outside] = len(whole) + np.flatnonzero(outside)
            found = _stacked(found, function(hourly, *arguments, **named))
        if isinstance(found, pd.DataFrame):
            return found.take(rows).reset_index(drop=True)
        return found[rows]

    return cut


def _stacked(*parts: Any) -> Any:
    return pd.concat(parts) if isinstance(parts[0], pd.DataFrame) else np.concatenate(parts)


@dataclass(frozen=True)
class _Grid:
    began: np.ndarray
    origin: np.ndarray
    first_rows: np.ndarray
    last_rows: np.ndarray
    stay: np.ndarray
    hour: np.ndarray
    clock: np.ndarray
    now: np.ndarray


class Hourly:
    """One row for each hour of each stay. Every method gives one value a row, NaN for none.

    The rows begin at the cohort's anchor. Earlier readings count in them for as long as they hold.
    """

    def __init__(self, cohort: Cohort, convention: Convention, hindsight: bool) -> None:
        self.cohort, self.convention, self.hindsight = cohort, convention, hindsight
        grid = self._grid()
        self.began, self.origin = grid.began, grid.origin  # a stay's anchor, and its hour 0
        self.first_rows, self.last_rows = grid.first_rows, grid.last_rows
        self.stay, self.hour, self.clock = grid.stay, grid.hour, grid.clock
        self.now = grid.now  # a row's end in seconds, or the present within a running hour

    def __len__(self) -> int:
        return len(self.hour)

    @property
    def from_admission(self) -> Hourly:
        """The same view of the same stays, with every hour since admission."""
        if self.cohort.anchor == ADMISSION:
            return self
        return Hourly(self.cohort.from_admission, self.convention, self.hindsight)

    @property
    @cached_on_cohort
    def rows(self) -> pd.DataFrame:
        stays = self.cohort.stays
        time = (self.clock * HOUR).view(TIME)
        time[(stays.clock == "none").to_numpy()[self.stay]] = np.datetime64("NaT")
        stay_id = stays.stay_id.array.take(self.stay)
        return pd.DataFrame({"stay_id": stay_id, "hour": self.hour, "time": time}, copy=False)

    @cached_on_cohort
    def last(self, name: str) -> np.ndarray:
        """The latest value, for as long as its concept lets it hold and no word replaces it."""
        value = pick(self.numbers(name).value, self.latest_number(name))
        variable = self.cohort.own.variable(name)
        value[self.age(name) > variable.holds] = np.nan
        if variable.states:  # the verbal score from before a tube does not hold under it
            readings = self.readings(name)
            value[np.isnan(pick(readings.value, self.largest(readings, None, None)))] = np.nan
        return value

    def for_banding(self, name: str) -> np.ndarray:
        """`last`, moved just past itself where it was given as `<x` or `>x`."""
        comparator = pick(self.numbers(name).comparator, self.latest_number(name), 0)
        return nudged(self.last(name), comparator)

    def age(self, name: str) -> np.ndarray:
        """Hours since the latest value, whether or not that still holds."""
        return (self.now - pick(self.numbers(name).time * 1.0, self.latest_number(name))) / HOUR

    def highest(self, name: str, hours: int | None) -> np.ndarray:
        """Over this hour and those before it, `hours` in all; None means the stay so far."""
        readings = self.numbers(name)
        return pick(readings.value, self.largest(readings, readings.value, hours))

    def lowest(self, name: str, hours: int | None) -> np.ndarray:
        readings = self.numbers(name)
        return pick(readings.value, self.largest(readings, -readings.value, hours))

    def count(self, name: str, hours: int | None) -> np.ndarray:
        return self._sum(self.readings(name), 0, hours)

    def total(self, name: str, hours: int | None) -> np.ndarray:
        readings = self.numbers(name)
        return np.where(self._sum(readings, 0, hours) > 0, self._sum(readings, 1, hours), np.nan)

    def mean(self, name: str, hours: int | None) -> np.ndarray:
        readings = self.numbers(name)
        count = self._sum(readings, 0, hours)
        return self._sum(readings, 1, hours) / np.where(count > 0, count, np.nan)

    def spread(self, name: str, hours: int | None) -> np.ndarray:
        """The standard deviation, which needs two values."""
        count, total, squares = (self._sum(self.numbers(name), power, hours) for power in range(3))
        count[count < 2] = np.nan
        return np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))

    @cached_on_cohort
    def state(self, name: str) -> pd.Categorical:
        """The state in force as each hour ends."""
        words = pd.Index(list(VARIABLES[name].states), dtype="str")
        found = pick(self.readings(name).text, self.in_force(name), -1)
        codes = pick(words.get_indexer(self.cohort.events.text.array.categories), found, -1)
        return pd.Categorical.from_codes(codes, words, validate=False)

    @cached_on_cohort
    def in_force(self, name: str) -> np.ndarray:
        """The position of the state's reading that is in force as each hour ends, or -1."""
        return self.readings(name).in_force_for(self._row_ends())

    @over_whole_stay
    def was(self, name: str, state: str, hours: int = 1, detail: str | None = None) -> np.ndarray:
        """Whether a state, perhaps of one kind, was in force at any time in the last `hours`."""
        readings = self.readings(name)
        if not len(readings):
            return np.zeros(len(self), bool)
        wanted = self.says(readings.text, [state])
        if detail:
            wanted &= self.says(readings.detail, [detail], "detail")
        begun = self.largest(readings[wanted], None, hours) >= 0
        at_end = np.flatnonzero(pick(wanted, self.in_force(name), False))
        # A state in force as one hour ends was in force as the next began.
        last = np.minimum(at_end + hours, self.last_rows[self.stay[at_end]])
        return begun | (cover_argmax(len(self), at_end, last) >= 0)

    @cached_on_cohort
    def readings(self, name: str) -> Readings:
        if self.cohort.anchor != ADMISSION:
            return self.from_admission.readings(name)
        columns, order, edges = _events_by_variable(self.cohort)
        at = order[slice(*edges.get(name, (0, 0)))]
        conventions = self.cohort.events.convention.array
        if len(conventions.categories):
            visible = np.append(conventions.categories == self.convention.name, True)
            at = at[visible[conventions.codes[at]]]
        found = {column: values[at] for column, values in columns.items()}
        known_at, end = found.pop("known_at"), found.pop("end")
        # An empty time is the smallest integer.
        known = found["time"] if self.hindsight else np.maximum(found["time"], known_at)
        end[end < -NEVER] = NEVER
        charted = Readings(end=end, seen=clock_hour(known), until=np.full(len(at), NEVER), **found)
        if name == "map" and self.convention.works_out_mean_pressure:
            return with_missing_means(charted, self.numbers("sbp"), self.numbers("dbp"))
        return charted

    @cached_on_cohort
    def numbers(self, name: str) -> Readings:
        readings = self.readings(name)
        return readings[~np.isnan(readings.value)] if np.isnan(readings.value).any() else readings

    def says(self, codes: np.ndarray, words: Collection[str], column: str = "text") -> np.ndarray:
        """Which of a reading's text codes stand for one of the words."""
        return np.array([word in words for word in self.words(column)] + [False])[codes]

    @cached_on_cohort
    def words(self, column: str = "text") -> list[str]:
        return list(self.cohort.events[column].array.categories)

    def reach(self, readings: Readings, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and last rows that may use each reading, given its last clock hour."""
        stay = readings.stay
        shift = (self.first_rows - self.origin)[stay]
        first = np.maximum(readings.seen + shift, self.first_rows[stay])
        return first, np.minimum(np.minimum(last, readings.until) + shift, self.last_rows[stay])

    def largest(
        self, readings: Readings, values: np.ndarray | None, hours: int | None
    ) -> np.ndarray:
        """The position of the reading with the largest value (or the latest) in each window."""
        return cover_argmax(len(self), *self._window(readings, hours), values)

    def _window(self, readings: Readings, hours: int | None) -> tuple[np.ndarray, np.ndarray]:
        return self.reach(readings, readings.hour + (NEVER if hours is None else hours - 1))

    def _sum(self, readings: Readings, power: int, hours: int | None) -> np.ndarray:
        return cover_sum(len(self), *self._window(readings, hours), readings.value**power)

    def extremes_last(self, name: str, readings: Readings) -> np.ndarray:
        """Their positions, with the farthest from normal as the last of each moment."""
        normal = self.cohort.own.variable(name).normal
        return readings.with_extremes_last(sum(normal) / 2 if normal else 0)

    @cached_on_cohort
    def latest_number(self, name: str) -> np.ndarray:
        """The position in `numbers` of the latest value, or -1. At one moment, the most extreme."""
        readings = self.numbers(name)
        order = self.extremes_last(name, readings)
        first, last = (rows[order] for rows in self._window(readings, None))
        usable = np.flatnonzero(first <= last)
        latest = np.full(len(self), -1, "int32")
        np.maximum.at(latest, first[usable], usable.astype("int32"))
        latest = pick(order, np.maximum.accumulate(latest), -1)
        latest[pick(readings.stay, latest, -1) != self.stay] = -1
        return latest

    @cached_on_cohort
    def _row_ends(self) -> Readings:
        blank = np.zeros(len(self), "int8")
        return Readings(self.stay, self.now, self.now, self.clock, self.clock, *[blank] * 4)

    @cached_on_cohort
    def _grid(self) -> _Grid:
        start = self.cohort.starts.to_numpy().view("int64")
        reached = self.cohort.last_moments().view("int64")
        hours = np.zeros(len(start), "int64")
        if self.convention.starts_at_first_heart_rate and self.cohort.anchor == ADMISSION:
            pulse, start = self.readings("heart_rate"), start.copy()
            stays, first, count = np.unique(pulse.stay, return_index=True, return_counts=True)
            start[stays] = pulse.time[first]
            hours[stays] = pulse.time[first + count - 1] // HOUR - start[stays] // HOUR
        elif self.convention.starts_at_first_heart_rate:
            whole = self.from_admission
            hours = (whole.clock[whole.last_rows] - clock_hour(start)).clip(0)
        origin = clock_hour(start)
        counts = np.maximum(hours, clock_hour(reached) - origin) + 1
        stay, hour = np.repeat(np.arange(len(start)), counts), spans(0 * counts, counts)
        clock, last_rows = origin[stay] + hour, np.cumsum(counts) - 1
        now = np.minimum(clock * HOUR, reached[stay])
        return _Grid(start, origin, last_rows - counts + 1, last_rows, stay, hour, clock, now)


def _events_by_variable(
    cohort: Cohort,
) -> tuple[dict[str, np.ndarray], np.ndarray, dict[str, tuple[int, int]]]:
    if "by variable" not in cohort.memo:
        events, names = cohort.events, cohort.events.variable.array
        columns = {name: events[name].to_numpy() for name in ("value", "comparator")}
        columns |= {n: events[n].to_numpy().view("int64") for n in ("time", "known_at", "end")}
        columns |= {name: events[name].array.codes for name in ("text", "detail")}
        columns["stay"] = events.stay_id.array.codes.astype("int32")
        order = np.argsort(names.codes, kind="stable")
        stops = np.searchsorted(names.codes[order], np.arange(len(names.categories) + 1))
        edges = {name: (stops[at], stops[at + 1]) for at, name in enumerate(names.categories)}
        cohort.memo["by variable"] = columns, order, edges
    return cohort.memo["by variable"]
