"""A whole cohort's places on the map, arranged so that any one hour is quick to take out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import stay_batches
from ...progress import Progress, quiet
from ...records import Cohort
from ...scores.hourly import as_known
from ...scores.sofa import sofa
from ...stats.embedding import Embedding, Projection, fit_pca, fit_umap
from .features import SYSTEMS
from .model import Model
from .prediction import deviations, place

MOST_MARKS = 1200
"""The stays that are drawn one by one. The others show as a density."""
UMAP_POINTS = 2500
ORGAN_SHARES = [f"organ_{system}" for system in SYSTEMS]
_PAIR_CANDIDATES = 300
_STORED = {
    **dict.fromkeys(("stay", "hour", "state"), "int32"),
    **dict.fromkeys(("distance", "angle", "sofa", *ORGAN_SHARES), "float32"),
    **dict.fromkeys(("driver", "driver_organ", "unused"), "category"),
    **dict.fromkeys(("measured", "features"), "int16"),
    **dict.fromkeys(("threatened", "sofa_at_least"), "bool"),
}


@dataclass(frozen=True, eq=False)
class Positions:
    """Every hour of every stay on one map. `place_cohort` makes it."""

    stay_ids: pd.Index
    rows: pd.DataFrame
    """In order of hour. `stay` numbers `stay_ids`; `state` numbers `states`, or is -1."""
    edges: np.ndarray
    """Where each hour's rows begin."""
    states: np.ndarray
    """The deviations of the stays that are drawn, with 0 where not measured."""
    projection: Projection
    model: Model
    farthest: float
    """All but one state in 500 lie nearer."""

    @property
    def last_hour(self) -> int:
        return len(self.edges) - 2

    @property
    def sampled(self) -> int:
        """How many stays have `states`, and so can be drawn one by one."""
        return min(len(self.stay_ids), MOST_MARKS)

    def at(self, hour: int, sofa: int | None = None) -> pd.DataFrame:
        """The stays in the ICU at that hour, or those with that SOFA, as `place` gives them."""
        first, last = np.clip([hour, hour + 1], 0, self.last_hour + 1)
        rows = self.rows.iloc[self.edges[first] : self.edges[last]]
        return self._named(rows if sofa is None else rows[rows.sofa == sofa])

    def path(self, stay_id: str, hour: int, hours: int = 12) -> pd.DataFrame:
        """One stay's rows over the hours up to this one."""
        first, last = np.clip([hour - hours, hour + 1], 0, self.last_hour + 1)
        rows = self.rows.iloc[self.edges[first] : self.edges[last]]
        return self._named(rows[rows.stay == self.stay_ids.get_indexer(pd.Index([stay_id]))[0]])

    def unlike_pair(
        self, hour: int, sofa: int | None = None, stay_id: str | None = None
    ) -> tuple[str, str] | None:
        """Two stays with equal SOFA whose organs differ most. One, or the SOFA, may be given."""
        rows = self.at(hour, None if stay_id else sofa).dropna(subset=["distance", "sofa"])
        given = rows[rows.stay_id == stay_id]
        if stay_id is None:
            # The oddest of all would be two with a few wild values and little else measured.
            rows = given = rows[rows.measured >= rows.measured.median()].head(_PAIR_CANDIDATES)

        def profile(some: pd.DataFrame) -> np.ndarray:
            return some[ORGAN_SHARES].fillna(0).to_numpy() * some.distance.to_numpy()[:, None]

        apart = np.abs(profile(given)[:, None] - profile(rows)).sum(axis=2)
        equal = given.sofa.to_numpy()[:, None] == rows.sofa.to_numpy()
        equal &= given.stay.to_numpy()[:, None] != rows.stay.to_numpy()
        if not equal.any():
            return None
        one, other = np.unravel_index(np.where(equal, apart, -1).argmax(), apart.shape)
        return given.stay_id.iloc[one], rows.stay_id.iloc[other]

    def fit_umap(self) -> Embedding:
        """A UMAP of the states. Slow: call it in a background job."""
        return fit_umap(np.random.default_rng(0).permutation(self.states)[:UMAP_POINTS])

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(
            stay_id=self.stay_ids.array.take(rows.stay.to_numpy()),
            driver=rows.driver.astype("str"),
            unused=rows.unused.astype("str"),
            healthy_edge=self.model.healthy_edge,
        )


def place_cohort(model: Model, cohort: Cohort, progress: Progress = quiet) -> Positions:
    """Place a whole cohort once, so that any hour can be drawn at once.

    Parameters
    ----------
    model
        From `ANALYSIS.fit`.
    cohort
        Of any size. A random `MOST_MARKS` stays also get a place in the PCA.
    progress
        Told of each batch.

    Examples
    --------
    >>> place_cohort(model, cohort).at(hour=24, sofa=6).distance.median()
    """
    drawn = np.random.default_rng(0).permutation(len(cohort)) < MOST_MARKS
    states: list[np.ndarray] = []
    parts, done = [], 0
    for part in stay_batches(cohort):
        progress(done / len(cohort), "Placing each patient")
        hourly, placed = as_known(part), place(model, part)
        marked = drawn[hourly.stay + done] & placed.distance.notna().to_numpy()
        state = np.where(marked, sum(map(len, states)) + np.cumsum(marked) - 1, -1)
        states.append(np.nan_to_num(deviations(model, hourly, np.flatnonzero(marked))))
        placed = placed.assign(stay=hourly.stay + done, state=state)
        placed = placed.join(sofa(hourly)[["sofa", "sofa_at_least"]])
        parts.append(placed[list(_STORED)].astype(_STORED))
        done += len(part)
    points = np.concatenate(states).astype("float32")
    if len(points) < 2:
        raise MissingDataError("No stay has enough features measured for a distance.")
    rows = pd.concat(parts, ignore_index=True).astype(_STORED)
    rows = rows.sort_values("hour", kind="stable", ignore_index=True)
    return Positions(
        stay_ids=pd.Index(cohort.stays.stay_id),
        rows=rows,
        edges=np.r_[0, np.cumsum(np.bincount(rows.hour))],
        states=points,
        projection=fit_pca(points),
        model=model,
        farthest=float(rows.distance.quantile(0.998)),
    )
