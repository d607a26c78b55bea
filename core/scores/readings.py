"""One variable's events as arrays, and what they said at any instant, as known at any hour."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..arrays import spans, stay_time_key
from ..concepts.bands import nudged
from .covering import cover_argmax, pick

HOUR = 3600
NEVER = 1 << 34
"""Later than any time in seconds, and so than any clock hour."""


def clock_hour(seconds: np.ndarray) -> np.ndarray:
    """The clock hour that covers each time: hours are numbered by their end, which they include."""
    return -(-seconds // HOUR)


@dataclass(frozen=True)
class Readings:
    """Sorted by stay, then time. Times are in seconds; `seen` and `until` are clock hours."""

    stay: np.ndarray
    time: np.ndarray
    end: np.ndarray
    """NEVER when the row names no end."""
    seen: np.ndarray
    """The first hour that may use the reading."""
    until: np.ndarray
    """The last hour that may use it, before a late arrival changed its meaning."""
    value: np.ndarray
    comparator: np.ndarray
    text: np.ndarray
    """Codes into the categories of `events.text`."""
    detail: np.ndarray

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, which: np.ndarray) -> Readings:
        return Readings(*(getattr(self, field.name)[which] for field in fields(self)))

    @cached_property
    def key(self) -> np.ndarray:
        return stay_time_key(self.stay, self.time)

    @cached_property
    def hour(self) -> np.ndarray:
        return clock_hour(self.time)

    @cached_property
    def late(self) -> np.ndarray:
        """The positions of readings that arrived after their own hour."""
        return np.flatnonzero(self.seen > self.hour)

    @property
    def for_banding(self) -> np.ndarray:
        """Each value, moved just past itself where it was given as `<x` or `>x`."""
        return nudged(self.value, self.comparator)

    @property
    def noticed(self) -> np.ndarray:
        """Each reading's time, or, for a late one, the first second of the hour it arrived in."""
        return np.maximum(self.time, (self.seen - 1) * HOUR + 1)

    @classmethod
    def stacked(cls, *parts: Readings) -> Readings:
        """End to end, and so no longer in order."""
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @classmethod
    def merged(cls, *parts: Readings) -> Readings:
        """All of them in order. At one time, those of an earlier part come first."""
        stacked = cls.stacked(*parts)
        return stacked[np.argsort(stacked.key, kind="stable")]

    @classmethod
    def moments(cls, *parts: Readings) -> Readings:
        """One reading for each time at which any of the parts has one, seen when the first was."""
        merged = cls.merged(*parts)
        starts = np.flatnonzero(np.diff(merged.key, prepend=-1))
        return replace(merged[starts], seen=np.minimum.reduceat(merged.seen, starts))

    def valued(self, value: np.ndarray) -> Readings:
        """These readings with other values, less those whose value is missing."""
        changed, present = replace(self, value=value), ~np.isnan(value)
        return changed if present.all() else changed[present]

    def with_extremes_last(self, middle: float) -> np.ndarray:
        """Their positions, with those of one moment in the order of their distance from `middle`.

        A cuff and an arterial line often share a minute, and each source lists them its own way.
        """
        order, same = np.arange(len(self), dtype="int32"), self.key[1:] == self.key[:-1]
        tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
        value, until = self.value[tied], self.until[tied]  # one that is superseded comes first
        order[tied] = tied[np.lexsort((-value, abs(value - middle), until, self.key[tied]))]
        return order

    def between(
        self, stay: np.ndarray, start: np.ndarray, stop: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of a period's position and that of a reading within it, ends included."""
        first = np.searchsorted(self.key, stay_time_key(stay, start))
        counts = np.searchsorted(self.key, stay_time_key(stay, stop), side="right") - first
        counts = np.maximum(counts, 0)
        return np.repeat(np.arange(len(first)), counts), spans(first, counts)

    def missed_by(self, others: Readings) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of one of these and a later one of `others` that was seen before it arrived."""
        late = self.late
        which, other = others.between(self.stay[late], self.time[late], self.seen[late] * HOUR)
        missed = others.seen[other] < self.seen[late[which]]
        return late[which[missed]], other[missed]

    def revised_by(self, *contexts: Readings) -> Readings:
        """A further copy of a reading for each hour in which some of its context arrived late."""
        own, seen = [np.arange(len(self))], [self.seen]
        for context in contexts:
            if len(context.late):
                late, affected = context.missed_by(self)
                own.append(affected)
                seen.append(context.seen[late])
        if len(own) == 1:
            return self
        copies = np.unique(stay_time_key(np.concatenate(own), np.concatenate(seen)))
        origin, arrival = copies >> 36, (copies & ((1 << 36) - 1)) - (1 << 35)
        superseded = np.diff(origin, append=-1) == 0
        until = np.where(superseded, np.roll(arrival, -1) - 1, NEVER)
        return replace(self[origin], seen=arrival, until=until)

    def latest_for(self, others: Readings, within: float = NEVER, back: int = 0) -> np.ndarray:
        """For each of `others`, the last of these at or before it and seen by then, or -1.

        `within` bounds its age in seconds, and `back` moves the question that many seconds earlier.
        """
        found = np.searchsorted(self.key, others.key - back, side="right") - 1
        asking = np.flatnonzero(found >= 0)
        while len(asking):
            at = found[asking]
            fits = (self.stay[at] == others.stay[asking]) & (
                others.time[asking] - self.time[at] <= within
            )
            unseen = fits & (self.seen[at] > others.seen[asking])
            found[asking] = np.where(fits, at - unseen, -1)
            asking = asking[unseen & (at > 0)]
        return found

    def value_for(self, others: Readings, within: float = NEVER) -> np.ndarray:
        return pick(self.value, self.latest_for(others, within))

    def state_for(self, others: Readings) -> np.ndarray:
        """The text code of the state in force at each of `others`, or -1."""
        return pick(self.text, self.in_force_for(others), -1)

    def in_force_for(self, others: Readings) -> np.ndarray:
        """The position of the state in force at each of `others`, or -1."""
        found = self.latest_for(others)
        over = np.flatnonzero(pick(self.end, found, NEVER) < others.time)
        if len(over):
            # Periods overlap, so one that began earlier may still be running.
            waiting, closed = others[over], np.flatnonzero(self.end < NEVER)
            period, at = waiting.between(self.stay[closed], self.time[closed], self.end[closed])
            known = self.seen[closed[period]] <= waiting.seen[at]
            running = cover_argmax(len(over), at[known], at[known])
            found[over] = pick(closed[period[known]], running, -1)
        return found
