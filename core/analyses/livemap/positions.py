"""A cohort's places on the map, arranged so that any one hour is quick to take out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import stay_batches
from ...parallel import in_order
from ...progress import Progress, quiet
from ...records import Cohort, Stays
from ...scores.hourly import Hourly, as_known, cached_on_cohort
from ...scores.readings import clock_hour
from ...scores.sofa import sofa
from ...stats.embedding import Embedding, Projection, fit_pca, fit_umap
from ...stats.splits import patient_folds
from .features import SYSTEMS
from .model import Model
from .prediction import deviations, place

MOST_MARKS = 1200
"""The stays that are drawn one by one. The others show as a density."""
UMAP_POINTS = 2500
ORGAN_SHARES = [f"organ_{system}" for system in SYSTEMS]
_PAIR_CANDIDATES = 300
_SAMPLE_SEED = 1
"""Not the fit's usual one, or the sample would be the very patients that the map was fitted on."""
_STORED = {
    **dict.fromkeys(("stay", "hour", "state"), "int32"),
    **dict.fromkeys(("distance", "angle", "sofa", *ORGAN_SHARES), "float32"),
    **dict.fromkeys(("driver", "driver_organ", "unused"), "category"),
    **dict.fromkeys(("measured", "features"), "int16"),
    **dict.fromkeys(("threatened", "sofa_at_least"), "bool"),
}


@dataclass(frozen=True, eq=False)
class Positions:
    """Every hour of some stays on one map. `place_cohort` makes it."""

    stay_ids: pd.Index
    """Those placed: the cohort's, or a sample's."""
    rows: pd.DataFrame
    """In order of hour. `stay` numbers `stay_ids`; `state` numbers `states`, or is -1."""
    edges: np.ndarray
    """Where each hour's rows begin."""
    states: np.ndarray
    """The deviations of the stays that are drawn, with 0 where not measured."""
    model: Model
    farthest: float
    """All but one state in 500 lie nearer."""
    in_unit: np.ndarray
    """How many of the whole cohort's stays have each hour, whether or not they are placed."""

    @cached_property
    def projection(self) -> Projection:
        return fit_pca(self.states)

    @property
    def last_hour(self) -> int:
        return len(self.in_unit) - 1

    @property
    def is_sample(self) -> bool:
        return bool(len(self.stay_ids) < self.in_unit[0])

    @property
    def sampled(self) -> int:
        """How many stays have `states`, and so can be drawn one by one."""
        return min(len(self.stay_ids), MOST_MARKS)

    def at(self, hour: int, sofa: int | None = None) -> pd.DataFrame:
        """The stays in the ICU at that hour, or those with that SOFA, as `place` gives them."""
        rows = self._between(hour, hour)
        return self._named(rows if sofa is None else rows[rows.sofa == sofa])

    def path(self, stay_id: str, hour: int, hours: int = 12) -> pd.DataFrame:
        """One stay's rows over the hours up to this one."""
        rows = self._between(hour - hours, hour)
        return self._named(rows[rows.stay == self.stay_ids.get_indexer(pd.Index([stay_id]))[0]])

    def alone(self, stay: Cohort) -> Positions:
        """One stay on the same map, whether or not it is among those placed."""
        rows, states = _whole_stay(as_known(stay), self.model)
        ids, edges = pd.Index(stay.stays.stay_id), np.arange(len(rows) + 1)
        return replace(self, stay_ids=ids, rows=rows, edges=edges, states=states)

    def unlike_pair(
        self, hour: int, sofa: int | None = None, stay: Cohort | None = None
    ) -> tuple[str, str] | None:
        """Two stays with equal SOFA whose organs differ most. One, or the SOFA, may be given."""
        rows = self.at(hour, None if stay else sofa).dropna(subset=["distance", "sofa"])
        if stay:
            given = self.alone(stay).at(hour).dropna(subset=["distance", "sofa"])
        else:
            # The oddest of all would be two with a few wild values and little else measured.
            rows = given = rows[rows.measured >= rows.measured.median()].head(_PAIR_CANDIDATES)

        def profile(some: pd.DataFrame) -> np.ndarray:
            return some[ORGAN_SHARES].fillna(0).to_numpy() * some.distance.to_numpy()[:, None]

        apart = np.abs(profile(given)[:, None] - profile(rows)).sum(axis=2)
        equal = given.sofa.to_numpy()[:, None] == rows.sofa.to_numpy()
        equal &= given.stay_id.to_numpy()[:, None] != rows.stay_id.to_numpy()
        if not equal.any():
            return None
        one, other = np.unravel_index(np.where(equal, apart, -1).argmax(), apart.shape)
        return given.stay_id.iloc[one], rows.stay_id.iloc[other]

    def fit_umap(self) -> Embedding:
        """A UMAP of the states. Slow: call it in a background job."""
        return fit_umap(np.random.default_rng(0).permutation(self.states)[:UMAP_POINTS])

    def _between(self, first_hour: int, last_hour: int) -> pd.DataFrame:
        first, last = np.clip([first_hour, last_hour + 1], 0, len(self.edges) - 1)
        return self.rows.iloc[self.edges[first] : self.edges[last]]

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(
            stay_id=self.stay_ids.array.take(rows.stay.to_numpy()),
            driver=rows.driver.astype("str"),
            unused=rows.unused.astype("str"),
            healthy_edge=self.model.healthy_edge,
        )


def place_cohort(
    model: Model, cohort: Stays, progress: Progress = quiet, most_patients: int | None = None
) -> Positions:
    """Place a cohort once, so that any hour can be drawn at once.

    Parameters
    ----------
    model
        From `ANALYSIS.fit`.
    cohort
        Of any size. A random `MOST_MARKS` stays also get a place in the PCA.
    progress
        Told of each batch.
    most_patients
        Of a cohort with more, only the stays of so many random patients are placed.

    Examples
    --------
    >>> place_cohort(model, cohort).at(hour=24, sofa=6).distance.median()
    """
    in_unit, patients = _in_unit(cohort), cohort.stays.patient_id
    if most_patients and (count := patients.nunique()) > most_patients:
        chosen = patient_folds(patients, count, _SAMPLE_SEED) < most_patients
        cohort = cohort.among(cohort.stays.stay_id[chosen])
    ids = pd.Index(cohort.stays.stay_id)
    drawn = ids[np.random.default_rng(0).permutation(len(cohort)) < MOST_MARKS]
    states: list[np.ndarray] = []
    parts, done = [], 0
    progress(0, "Placing each patient")
    # One batch is placed while the next is read, which for a scattered sample takes as long.
    for rows, more in in_order(partial(_placed, model, drawn), stay_batches(cohort), 1):
        state = rows.state.mask(rows.state >= 0, rows.state + sum(map(len, states)))
        parts.append(rows.assign(stay=rows.stay + done, state=state))
        states.append(more)
        done += rows.stay.nunique()
        progress(done / len(cohort), "Placing each patient")
    points = np.concatenate(states)
    if len(points) < 2:
        raise MissingDataError("No stay has enough features measured for a distance.")
    rows = pd.concat(parts, ignore_index=True).astype(_STORED)
    rows = rows.sort_values("hour", kind="stable", ignore_index=True)
    return Positions(
        stay_ids=ids,
        rows=rows,
        edges=np.r_[0, np.cumsum(np.bincount(rows.hour))],
        states=points,
        model=model,
        farthest=float(rows.distance.quantile(0.998)),
        in_unit=in_unit,
    )


def _placed(model: Model, drawn: pd.Index, cohort: Cohort) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows of some stays, and the states of those among them that are `drawn`."""
    hourly, placed = as_known(cohort), place(model, cohort)
    marked = cohort.stays.stay_id.isin(drawn).to_numpy()[hourly.stay]
    marked &= placed.distance.notna().to_numpy()
    placed = placed.assign(stay=hourly.stay, state=np.where(marked, np.cumsum(marked) - 1, -1))
    placed = placed.join(sofa(hourly)[["sofa", "sofa_at_least"]])
    states = np.nan_to_num(deviations(model, hourly, np.flatnonzero(marked)))
    return placed[list(_STORED)].astype(_STORED), states.astype("float32")


@cached_on_cohort
def _whole_stay(hourly: Hourly, model: Model) -> tuple[pd.DataFrame, np.ndarray]:
    return _placed(model, pd.Index(hourly.cohort.stays.stay_id), hourly.cohort)


def _in_unit(cohort: Stays) -> np.ndarray:
    moments = cohort.starts.to_numpy(), cohort.last_moments()
    first, last = (clock_hour(one.view("int64")) for one in moments)
    return np.bincount(last - first)[::-1].cumsum()[::-1]
