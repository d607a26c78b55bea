"""Where each patient stood at the end of each day, and which group stood better."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....outcomes import days_from_anchor, deaths_in
from ....records import Stays
from ....stats.estimate import Estimate

RESAMPLES = 1000
_MOST_RESAMPLED = 4_000_000
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Each patient's distance by day, a row a patient, and how their stay ended."""

    distance: np.ndarray
    """The day's last distance; NaN on a day with none."""
    died_on: np.ndarray
    """Days from the anchor to death, in the ICU or after it; infinite when none is known."""
    left_on: np.ndarray
    """Days from the anchor to leaving the ICU alive; infinite when they did not."""

    @classmethod
    def of(cls, cohort: Stays, placed: pd.DataFrame, days: int) -> FollowUp:
        """`placed` is `place` of the cohort, or its `day_ends`.

        With open stays, it ends where the records do.
        """
        stays, placed = days_from_anchor(cohort), day_ends(placed, days)
        row, day = pd.Index(stays.stay_id).get_indexer(placed.stay_id), _day(placed)
        distance = np.full((len(stays), days), np.nan)
        distance[row, day] = placed.distance.to_numpy()
        stayed = (cohort.last_moments() - cohort.starts.to_numpy()) / _DAY
        stayed = np.where(stays.ended.isna(), stayed, stays.stay_days)
        in_unit = deaths_in(stays, "icu").died
        died_on = np.where(in_unit == 1, stayed, stays.survival_days.fillna(np.inf))
        left_on = np.where(in_unit == 0, stayed, np.inf)
        if np.isnan(in_unit).any():
            distance = distance[:, : day.max(initial=0) + 1]
        return cls(distance, died_on, left_on)

    @property
    def days(self) -> np.ndarray:
        return np.arange(1, self.distance.shape[1] + 1)

    @property
    def dead(self) -> np.ndarray:
        return self.died_on[:, None] <= self.days

    @property
    def left(self) -> np.ndarray:
        return (self.left_on[:, None] <= self.days) & ~self.dead

    @property
    def latest_distance(self) -> np.ndarray:
        """Lower is better: the latest distance of the living, and infinity for the dead."""
        latest = pd.DataFrame(self.distance).ffill(axis=1).to_numpy()
        return np.where(self.dead, np.inf, latest)

    def ranking(self) -> np.ndarray:
        """One number a patient, lower is better; NaN for a survivor who never had a distance.

        Survivors are ordered by their mean daily distance, with days after leaving alive counted
        as zero. Everyone who died comes after them, and the earlier the death, the worse.
        """
        daily = pd.DataFrame(np.where(self.left, 0, self.latest_distance)).mean(axis=1).to_numpy()
        dead = self.dead[:, -1]
        worst_alive = np.fmax.reduce(daily[~dead], initial=0)
        return np.where(dead, worst_alive + 1 + self.days[-1] - self.died_on, daily)


def day_ends(placed: pd.DataFrame, days: int) -> pd.DataFrame:
    """Of the rows of `place`, each stay's last with a distance on each of the first days."""
    placed = placed[placed.distance.notna() & (placed.hour <= 24 * days)]
    stay = pd.factorize(placed.stay_id)[0]
    return placed[(np.diff(stay, append=-1) != 0) | (np.diff(_day(placed), append=-1) != 0)]


def _day(placed: pd.DataFrame) -> np.ndarray:
    return np.maximum(placed.hour.to_numpy() - 1, 0) // 24


def bootstrap_weights(group: np.ndarray, seed: int = 0) -> np.ndarray:
    """How often each patient is drawn in each resample of their own group. Row 0 is the data."""
    random = np.random.default_rng(seed)
    count = int(np.clip(_MOST_RESAMPLED // len(group), 200, RESAMPLES))
    weights = np.ones((count + 1, len(group)), "float32")
    for number in (0, 1):
        size = int((group == number).sum())
        weights[1:, group == number] = random.multinomial(size, np.full(size, 1 / size), count)
    return weights


def win_probability(score: np.ndarray, group: np.ndarray, weights: np.ndarray) -> Estimate:
    """How often a patient of group 1 has a lower score than one of group 0. Ties count half.

    It is Mann-Whitney's U over the number of pairs, also known as the probabilistic index.
    """
    first, second = (np.flatnonzero((group == n) & ~np.isnan(score)) for n in (0, 1))
    second = second[np.argsort(score[second])]
    up_to = np.pad(weights[:, second].cumsum(axis=1), ((0, 0), (1, 0)))
    below, not_above = (np.searchsorted(score[second], score[first], s) for s in ("left", "right"))
    wins = (weights[:, first] * (up_to[:, below] + up_to[:, not_above])).sum(axis=1, dtype=float)
    pairs = weights[:, first].sum(axis=1, dtype=float) * up_to[:, -1]
    return percentile_interval(
        wins / np.where(pairs > 0, 2 * pairs, np.nan), len(first) + len(second)
    )


def percentile_interval(values: np.ndarray, n: int) -> Estimate:
    """From a statistic of each row of `bootstrap_weights`."""
    drawn = values[1:][~np.isnan(values[1:])]
    if not len(drawn):
        return Estimate.bare(float(values[0]), n)
    low, high = np.quantile(drawn, [0.025, 0.975], method="inverted_cdf")
    return Estimate(float(values[0]), float(low), float(high), n)


def by_day(follow_up: FollowUp, group: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """A row a group and day: head counts, the median with death ranked worst, the paper's sum."""
    latest, dead, left, rows = follow_up.latest_distance, follow_up.dead, follow_up.left, []
    for number in (0, 1):
        inside = group == number
        drawn = weights[:, inside]
        for column, day in enumerate(follow_up.days):
            distance, gone = follow_up.distance[inside, column], (dead | left)[inside, column]
            median = _median(latest[inside, column], drawn)
            total = percentile_interval(drawn @ np.nan_to_num(distance).astype("float32"), 0)
            rows.append(
                {
                    "group": number,
                    "day": day,
                    "in_icu": int((np.isfinite(distance) & ~gone).sum()),
                    "left_alive": int(left[inside, column].sum()),
                    "dead": int(dead[inside, column].sum()),
                    "no_data": int((np.isnan(distance) & ~gone).sum()),
                    "median": median.value,
                    "median_low": median.low,
                    "median_high": median.high,
                    "summed": int(np.isfinite(distance).sum()),
                    "total": total.value,
                    "total_low": total.low,
                    "total_high": total.high,
                }
            )
    return pd.DataFrame(rows)


def win_probability_by_day(
    follow_up: FollowUp, group: np.ndarray, weights: np.ndarray
) -> pd.DataFrame:
    """day, value, low, high, n: `win_probability` on that day, with leaving alive ranked best."""
    latest = np.where(follow_up.left, -np.inf, follow_up.latest_distance)
    chances = [win_probability(scores, group, weights) for scores in latest.T]
    return pd.DataFrame(chances).assign(day=follow_up.days)


def _median(values: np.ndarray, weights: np.ndarray) -> Estimate:
    order = np.argsort(values)[: int((~np.isnan(values)).sum())]
    if not len(order):
        return Estimate.bare()
    up_to = weights[:, order].cumsum(axis=1)
    middle = (up_to >= up_to[:, -1:] / 2).argmax(axis=1)
    return percentile_interval(values[order][middle], len(order))
