"""The patients among whom families are found, and what each family's outcomes add up to."""

from __future__ import annotations

from dataclasses import dataclass, replace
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
_FAR_BEYOND_USUAL = 1.2
_FEWEST_AS_ILL = 1 / 3
_LARGEST_STRETCH = 0.25
_DEATHS_TO_STRETCH = 150
_UNCHANGED = Calibration(1, 0)


@dataclass(frozen=True, eq=False)
class Peers:
    """The database at one hour of the stay, with one row a patient in every frame."""

    hour: int
    members: pd.DataFrame
    """id, patient_id, died, watched, days, dead, sofa_change, died_within_a_day."""
    latent: pd.DataFrame
    values: pd.DataFrame
    labels: pd.DataFrame
    points: np.ndarray
    size: int
    """Of a family."""
    expected: np.ndarray
    """The death rate that the whole database shows at each member's risk."""
    patients: pd.Index
    reach: float = np.inf
    """A patient whose family lies further off than this has no one near."""
    recalibration: Calibration = _UNCHANGED
    """Undoes the pull toward the middle: most of an extreme patient's neighbours are less so."""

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
        expected, patients = _expected(members, latent), pd.Index(members.patient_id)
        peers = cls(hour, members, latent, values, labels, points, size, expected, patients)
        some = slice(None, None, -(-len(members) // 600))
        families, distance = peers.nearest(points[some], patients[some])
        usual = np.percentile(distance.mean(axis=1), 99)
        line = _recalibration(expected[families].mean(axis=1), expected[some], members.died.sum())
        return replace(peers, reach=_FAR_BEYOND_USUAL * usual + 1 / _GRID, recalibration=line)

    def __len__(self) -> int:
        return len(self.members)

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

    def mortality(self, families: np.ndarray) -> dict[str, np.ndarray]:
        """The count, Wilson's interval for it, and the rate shrunk toward the cohort's."""
        died, watched = (self.members[name].to_numpy()[families] for name in ("died", "watched"))
        deaths, followed = died.sum(axis=1), watched.sum(axis=1)
        observed = deaths / self.size
        censored = followed < self.size
        observed[censored] = self._dead_by(families[censored], HORIZON_DAYS)
        observed[followed == 0] = np.nan
        low, high = wilson_bounds(observed * followed, followed)
        prior = self.expected[families].mean(axis=1)
        shrunk = (observed * followed + prior * PRIOR_PATIENTS) / (followed + PRIOR_PATIENTS)
        shrunk = sigmoid(self.recalibration.log_odds(logit(shrunk)))
        return {
            "mortality": shrunk,
            "mortality_low": np.minimum(low, shrunk),
            "mortality_high": np.maximum(high, shrunk),
            "deaths": deaths,
            "family_size": np.full(len(families), self.size),
            "observed_mortality": observed,
        }

    def beyond(self, latent: pd.DataFrame) -> np.ndarray:
        """Who is so ill, by SOFA or by risk, that too few here match them to fill a family."""
        own, everyone = _severity(latent), self._severities
        as_ill = [len(self) - np.searchsorted(everyone[:, at], own[:, at]) for at in (0, 1)]
        return np.min(as_ill, axis=0) < _FEWEST_AS_ILL * self.size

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
        """The median of those who have one. Those who died first are counted apart."""
        changes = np.sort(self.members.sofa_change.to_numpy()[families], axis=1)
        count = np.isfinite(changes).sum(axis=1)
        middle = np.take_along_axis(
            changes, np.column_stack([(count - 1) // 2, count // 2]), axis=1
        )
        return {
            "sofa_change": middle.mean(axis=1),
            "sofa_change_n": count,
            "deaths_within_a_day": self.members.died_within_a_day.to_numpy()[families].sum(axis=1),
        }

    @cached_property
    def _severities(self) -> np.ndarray:
        return np.sort(_severity(self.latent), axis=0)

    @cached_property
    def _keys(self) -> np.ndarray:
        """Times a point and a 1, this gives the sort keys, less the point's own squared length."""
        known, count = np.rint(self.points * _GRID), len(self)
        return np.vstack([-2 * count * known.T, count * (known**2).sum(axis=1) + np.arange(count)])

    def _dead_by(self, families: np.ndarray, day: float) -> np.ndarray:
        days = np.nan_to_num(self.members.days.to_numpy())
        dead = self.members.dead.to_numpy() & (self.members.days.to_numpy() <= day)
        if (dead | (days >= day)).all():
            return dead[families].mean(axis=1)
        return death_share(days[families], dead[families])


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
