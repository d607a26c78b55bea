"""The patients among whom families are found, and what each family's outcomes add up to."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...stats.calibration import Calibration
from ...stats.estimate import wilson_bounds
from ...stats.logistic import logit, ridge_logistic, sigmoid
from ...stats.ranking import auroc_estimate, auroc_gain
from ...stats.survival import death_share
from ...stats.verdict import Verdict, verdict_against, verdict_on_gain
from .outcomes import EARLY_DAYS, HORIZON_DAYS, settled_deaths
from .profiles import ORGAN_COLUMNS

PRIOR_PATIENTS = 100
"""The weight of the cohort-wide rate for such members, against the family's own count."""
_MOST_CHECKED = 2000
_GRID = 1024
_DISTANCES_AT_ONCE = 500_000
_DEATHS_TO_RECALIBRATE = 40
_CLOSE = 0.05
_FAR_BEYOND_USUAL = 1.2
_LARGEST_STRETCH = 0.25
_DEATHS_TO_STRETCH = 150
_UNCHANGED = Calibration(1, 0)
_COUNTS = (
    *("patients", "followed", "deaths", "deaths_within_a_day"),
    *("deaths_by_day_7", "deaths_by_day_30", "sofa_changes_known"),
)
"""`followed` counts a patient for the share of the horizon through which they were."""


@dataclass(frozen=True, eq=False)
class Peers:
    """The database at one hour of the stay. Each row is a cell of alike patients.

    Where the model was fitted, a cell is one patient. In a model file it is at least ten.
    """

    hour: int
    counts: pd.DataFrame
    """`_COUNTS`, and the mean `sofa_change`."""
    points: np.ndarray
    size: int
    """Of a family, in cells."""
    expected: np.ndarray
    """The death rate that the whole database shows at each cell's risk."""
    illest: np.ndarray
    """A SOFA and a risk, above either of which too few here are as ill to fill a family."""
    reach: float = np.inf
    """A patient whose family lies further off than this has no one near."""
    recalibration: Calibration = _UNCHANGED
    """Undoes the pull toward the middle: most of an extreme patient's neighbours are less so."""
    odds_ratio: float = 1.0
    """Of death, in a cohort to which the model was recalibrated against this database."""
    members: pd.DataFrame = field(default_factory=pd.DataFrame)
    """id, patient_id, died, watched, days, dead, sofa_change, died_within_a_day.

    A model file has no members, so there this and the frames below are empty.
    """
    latent: pd.DataFrame = field(default_factory=pd.DataFrame)
    values: pd.DataFrame = field(default_factory=pd.DataFrame)
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        counts = self.counts[list(_COUNTS)].to_numpy(float)
        lengths = {len(counts), len(self.points), len(self.expected)}
        possible = ((counts >= 0) & (counts <= counts[:, :1])).all() and counts[:, 0].all()
        if not (
            len(lengths) == 1 and 0 < self.size <= len(self) and possible and self.odds_ratio > 0
        ):
            raise ValueError("the database's counts do not add up")

    @classmethod
    def of(
        cls,
        hour: int,
        members: pd.DataFrame,
        latent: pd.DataFrame,
        values: pd.DataFrame,
        labels: pd.DataFrame,
        points: np.ndarray,
        size: int,
    ) -> Peers:
        counts, expected = _counts(members), _expected(members, latent)
        peers = cls(hour, counts, points, size, expected, illest(latent, size))
        peers = replace(peers, members=members, latent=latent, values=values, labels=labels)
        return peers.tuned_to(peers)

    def tuned_to(self, people: Peers) -> Peers:
        """With the reach and the stretch that suit the families which those patients have here."""
        some = slice(None, None, -(-len(people) // 600))
        families, distance = self.nearest(people.points[some], people.patients[some])
        usual = np.percentile(distance.mean(axis=1), 99)
        line = _recalibration(
            self._prior(families, distance), people.expected[some], self.counts.deaths.sum()
        )
        return replace(self, reach=_FAR_BEYOND_USUAL * usual + 1 / _GRID, recalibration=line)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def patients(self) -> pd.Index:
        return pd.Index(self.members.get("patient_id", []))

    @cached_property
    def headcount(self) -> int:
        return int(self.counts.patients.sum())

    @cached_property
    def death_rate(self) -> float:
        return self.counts.deaths.sum() / self.headcount

    @property
    def usual_mortality(self) -> float:
        """The death rate at the level of `mortality`, which recalibration moves."""
        return float(with_odds(np.asarray(self.death_rate), self.odds_ratio))

    def total(self, count: str, families: np.ndarray) -> np.ndarray:
        return self.counts[count].to_numpy()[families].sum(axis=-1)

    def rows_of(self, patients: pd.Index | pd.Series) -> np.ndarray:
        """Each patient's row, or -1 for one who is not here."""
        return self.patients.get_indexer(pd.Index(patients))

    def nearest(
        self, points: np.ndarray, patients: pd.Index | pd.Series
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's family as row numbers, nearest first, and their distances.

        On a grid, squared distances are whole numbers and so exact. With the row number as their
        last digits no two are equal, and a family is the same whoever else is asked about.
        """
        count, own = len(self), self.rows_of(patients)
        asked = np.rint(points * _GRID)
        left = np.column_stack([asked, np.ones(len(asked))])
        keys = np.empty((len(asked), self.size))
        step = max(1, _DISTANCES_AT_ONCE // count)
        for start in range(0, len(asked), step):
            block, mine = left[start : start + step] @ self._keys, own[start : start + step]
            block[np.flatnonzero(mine >= 0), mine[mine >= 0]] = np.inf
            block.partition(self.size - 1, axis=1)
            keys[start : start + step] = np.sort(block[:, : self.size], axis=1)
        squares, rows = np.divmod(keys.astype("int64"), count)
        return rows, np.sqrt(np.maximum(squares + (asked**2).sum(axis=1)[:, None], 0)) / _GRID

    def mortality(
        self, families: np.ndarray, distances: np.ndarray | float = 0.0
    ) -> dict[str, np.ndarray]:
        """The count, Wilson's interval for it, and the rate shrunk toward the cohort's."""
        size, deaths, followed = (
            self.total(n, families) for n in ("patients", "deaths", "followed")
        )
        observed = deaths / size
        censored = followed < size
        observed[censored] = self._dead_by(families[censored], HORIZON_DAYS)
        observed[followed == 0] = np.nan
        low, high = wilson_bounds(observed * followed, followed)
        prior = self._prior(families, distances)
        shrunk = (observed * followed + prior * PRIOR_PATIENTS) / (followed + PRIOR_PATIENTS)
        shrunk = sigmoid(self.recalibration.log_odds(logit(shrunk)))
        return {
            "mortality": with_odds(shrunk, self.odds_ratio),
            "mortality_low": with_odds(np.minimum(low, shrunk), self.odds_ratio),
            "mortality_high": with_odds(np.maximum(high, shrunk), self.odds_ratio),
            "deaths": deaths,
            "family_size": size,
            "observed_mortality": observed,
        }

    def beyond(self, latent: pd.DataFrame) -> np.ndarray:
        """Who is so ill, by SOFA or by risk, that too few here match them to fill a family."""
        return np.greater(_severity(latent), self.illest).max(axis=1)

    def doubt(self) -> str:
        """Why these families' mortality should lead no page; empty when it may.

        Each member is judged by a family, and by models, that they took no part in.
        """
        some = np.arange(len(self))[:: -(-len(self) // _MOST_CHECKED)]
        families, _ = self.nearest(self.points[some], self.patients[some])
        died, mortality = settled_deaths(self.members)[some], self.mortality(families)["mortality"]
        ranking = auroc_estimate(died, mortality, some)
        gain = auroc_gain(died, mortality, _severity(self.latent)[some, 0], some)
        if verdict_against(ranking, 0.5) is not Verdict.BETTER:
            return "Among its own patients this model ranks deaths no better than chance."
        if verdict_on_gain(gain) is Verdict.WORSE:
            return "Among its own patients this model ranks deaths worse than SOFA."
        return ""

    def timing(self, families: np.ndarray) -> dict[str, np.ndarray]:
        """The shares dead by days 7 and 30, and their ratio, which is empty when no one died."""
        early, late = (self._dead_by(families, day) for day in (EARLY_DAYS, HORIZON_DAYS))
        ratio = early / np.where(late > 0, late, np.nan)
        return {"dead_by_day_7": early, "dead_by_day_30": late, "early_death_ratio": ratio}

    def sofa_change(self, families: np.ndarray) -> dict[str, np.ndarray]:
        """The median of the cells that have one. Those who died first are counted apart."""
        changes = np.sort(self.counts.sofa_change.to_numpy()[families], axis=1)
        count = np.isfinite(changes).sum(axis=1)
        middle = np.take_along_axis(
            changes, np.column_stack([(count - 1) // 2, count // 2]), axis=1
        )
        return {
            "sofa_change": middle.mean(axis=1),
            "sofa_change_n": self.total("sofa_changes_known", families),
            "deaths_within_a_day": self.total("deaths_within_a_day", families),
        }

    @cached_property
    def _keys(self) -> np.ndarray:
        """Times a point and a 1, this gives the sort keys, less the point's own squared length."""
        known, count = np.rint(self.points * _GRID), len(self)
        return np.vstack([-2 * count * known.T, count * (known**2).sum(axis=1) + np.arange(count)])

    def _prior(self, families: np.ndarray, distances: np.ndarray | float) -> np.ndarray:
        weights = self.counts.patients.to_numpy()[families]
        if self.members.empty:  # or a family of a few cells would move only in leaps
            weights = weights / (distances + _CLOSE) ** 2
        return np.average(self.expected[families], axis=1, weights=weights)

    def _dead_by(self, families: np.ndarray, day: int) -> np.ndarray:
        if self.members.empty:  # Kaplan-Meier needs each patient's day
            followed = np.maximum(self.total("followed", families), 1)
            return self.total(f"deaths_by_day_{day}", families) / followed
        days = np.nan_to_num(self.members.days.to_numpy())
        dead = self.members.dead.to_numpy() & (self.members.days.to_numpy() <= day)
        if (dead | (days >= day)).all():
            return dead[families].mean(axis=1)
        return death_share(days[families], dead[families])


def with_odds(risk: np.ndarray, ratio: float) -> np.ndarray:
    """The risk whose odds are `ratio` times as high."""
    return risk * ratio / (1 + risk * (ratio - 1))


def illest(latent: pd.DataFrame, family: int) -> np.ndarray:
    """The highest SOFA, and risk, that a third of a family of that size reaches."""
    return np.sort(_severity(latent), axis=0)[-math.ceil(family / 3)]


def _counts(members: pd.DataFrame) -> pd.DataFrame:
    early, late = (members.dead & (members.days <= day) for day in (EARLY_DAYS, HORIZON_DAYS))
    change = members.sofa_change.astype(float)
    columns = (
        1,
        members.watched,
        members.died,
        members.died_within_a_day,
        early,
        late,
        change.notna(),
    )
    return pd.DataFrame(dict(zip(_COUNTS, columns, strict=True))).assign(sofa_change=change)


def _severity(latent: pd.DataFrame) -> np.ndarray:
    """Columns: the present SOFA, and the risk. Either is 0 for all where the model has none."""
    known = np.nan_to_num(latent.reindex(columns=[*ORGAN_COLUMNS, "risk"]).to_numpy(float))
    return np.column_stack([known[:, :-1].sum(axis=1), known[:, -1]])


def _recalibration(of_family: np.ndarray, own: np.ndarray, deaths: int) -> Calibration:
    """The line from a family's mean risk to the patient's own."""
    if np.ptp(of_family) < 1e-6:
        return _UNCHANGED
    slopes, intercepts = ridge_logistic(logit(of_family)[:, None], own, 1e-6)
    # In a small database families overlap so much that the full line would mostly stretch noise.
    share = _LARGEST_STRETCH / max(abs(slopes.item() - 1), _LARGEST_STRETCH)
    share *= min(1, deaths / _DEATHS_TO_STRETCH)
    return Calibration(1 + share * (slopes.item() - 1), share * intercepts.item())


def _expected(members: pd.DataFrame, latent: pd.DataFrame) -> np.ndarray:
    died = settled_deaths(members)
    known = np.isfinite(died)
    if "risk" not in latent:
        return np.full(len(members), (died[known].sum() + 0.5) / (known.sum() + 1))
    risk = latent.risk.to_numpy()
    if died[known].sum() >= _DEATHS_TO_RECALIBRATE:
        risk = Calibration.fit(risk[known], died[known]).log_odds(risk)
    return sigmoid(risk)
