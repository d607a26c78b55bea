"""One patient's family in full: its members, their course, and why they are alike."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import AtlasError
from ...records import Cohort, Dataset, SampleTable
from ...scores.critical import DEFAULT_LIMITS, Limits, critical_count
from ...scores.hourly import Hourly, as_known, cached_on_cohort
from ...stats.survival import SurvivalCurve
from .database import Peers
from .groups import survival_of
from .model import Model
from .notes import FEWEST_ORGANS, organs_assessed
from .prediction import family_rows, profiles_of
from .profiles import ORGAN_COLUMNS, Profiles

_MOST_COMPARED = 2000
_QUARTILES = (0.25, 0.5, 0.75)
_SHARED_FROM = 0.15
_TRAITS_SHOWN = 6
_FAILING_FROM = 2
"""SOFA points in one organ."""


@dataclass(frozen=True, eq=False)
class Placement:
    """One stay at each of its hours, or one sample, placed in the latent space."""

    profiles: Profiles
    latent: pd.DataFrame
    rows: pd.DataFrame
    """What `predict` gives."""

    @classmethod
    def of(cls, model: Model, record: Dataset, limits: Limits = DEFAULT_LIMITS) -> Placement:
        profiles = Profiles.joined(list(profiles_of(model, record, last_only=False)))
        if isinstance(record, Cohort):
            critical = critical_count(as_known(record), limits) > 0
            profiles = replace(profiles, rows=profiles.rows.assign(critical=critical))
        latent = model.space.locate(profiles)
        return cls(profiles, latent, family_rows(model, profiles, latent))


@cached_on_cohort
def _placed_stay(hourly: Hourly, model: Model, limits: Limits) -> Placement:
    return Placement.of(model, hourly.cohort, limits)


@dataclass(frozen=True, eq=False)
class Family:
    """The patients most like one patient at one hour, from `find_family`.

    With a model from a file it has its `summary`, and nothing that needs its members.
    """

    model: Model
    placement: Placement
    hour: int
    peers: Peers
    point: np.ndarray
    cells: np.ndarray
    """The family's rows in `peers`, nearest first."""
    distances: np.ndarray

    @property
    def places(self) -> np.ndarray:
        """The members' rows in `peers`. Raises `AtlasError` for a model from a file."""
        self.model.require_members()
        return self.cells

    @property
    def summary(self) -> pd.Series:
        """The row of `predict` for this hour."""
        return self.placement.rows.iloc[self.hour]

    @property
    def subphenotype(self) -> str:
        """The name of the nearest; empty where there is none, or it could reassure falsely.

        The axes miss some organs, and lie near their average when little is measured.
        """
        if self.model.subphenotypes is None:
            return ""
        number, now = self.summary.subphenotype, self.placement.profiles.take(np.array([self.hour]))
        if self.model.of_stays:
            failing = (now.present[ORGAN_COLUMNS].to_numpy() >= _FAILING_FROM).any()
            ill = failing or now.rows.critical[0] or now.rows.life_support[0]
            if organs_assessed(now.present)[0] < FEWEST_ORGANS or (ill and number == 1):
                return ""
        return self.model.subphenotypes.names[number]

    def members(self) -> pd.DataFrame:
        """One row each, nearest first: id, outcome, age, sex, SOFA points and distance."""
        frames = (
            self.peers.members,
            self.peers.labels.filter(regex="^(age|sex|sofa_(?!change).*)$"),
        )
        members = pd.concat([frame.iloc[self.places] for frame in frames], axis=1)
        # A stay is shown as it stood at the hour of comparison, not as it was a day later.
        present = self.peers.latent.iloc[self.places].filter(regex="^sofa_")
        return members.assign(**present, distance=self.distances).reset_index(drop=True)

    def survival(self) -> tuple[SurvivalCurve, SurvivalCurve]:
        """The Kaplan-Meier curves, to day 30, of the members and of all peers."""
        return survival_of(self.peers.members.iloc[self.places]), survival_of(self.peers.members)

    def early_deaths(self) -> tuple[int, int]:
        """How many members died by day 7, and how many by day 30."""
        early, late = (self.peers.total(f"deaths_by_day_{day}", self.cells) for day in (7, 30))
        return int(early), int(late)

    def axes(self) -> pd.DataFrame:
        """For each axis that beats chance: the patient, the family's quartiles, and all peers."""
        self.model.require_members()
        titles = self.model.space.informative_axes
        own, peers = self.placement.latent.iloc[self.hour], self.peers.latent[list(titles)]
        return _compared(own, peers, self.places).set_axis(list(titles.values()))

    def shared_traits(self) -> pd.DataFrame:
        """The measurements in which patient and family stand apart from the rest, the same way."""
        self.model.require_members()
        space, values = self.model.space, self.peers.values
        if space.kind == "stays":
            values = values.loc[:, ~values.columns.str.startswith(("sofa", "male:"))]
        elif len(values.columns) > len(space.panel_features) > 0:
            values = values[space.panel_features]
        table = _compared(self.placement.profiles.features.iloc[self.hour], values, self.places)
        others = values.iloc[:: -(-len(values) // _MOST_COMPARED)].to_numpy(float)
        known = np.maximum(np.isfinite(others).sum(axis=0), 1)
        own, theirs = (
            np.nansum(np.sign(table[name].to_numpy() - others), axis=0) / (2 * known)
            for name in ("patient", "median")
        )
        shared = np.where(own * theirs > 0, np.minimum(abs(own), abs(theirs)), 0)
        table = table.assign(shared=shared, high=own > 0)
        distinct = (table.n >= len(self.places) / 2) & (table["median"] != table.others)
        return table[distinct & (shared >= _SHARED_FROM)].nlargest(_TRAITS_SHOWN, "shared")

    def spread(self, variable: str) -> tuple[pd.Series, pd.Series]:
        """A key of `Model.variables`: the members' values by id, and those of all peers."""
        source, _, name = variable.partition("/")
        self.model.require_members()
        frame = self.peers.labels if source == "label" else self.peers.values
        if name not in frame:
            raise AtlasError(f"The database holds no {name!r}.")
        everyone = frame[name].set_axis(self.peers.members.id)
        return everyone.iloc[self.places], everyone

    def own_values(self, variable: str) -> pd.Series:
        """The patient's by hour; empty for a label, which nobody knew at the time."""
        source, _, name = variable.partition("/")
        return (
            self.placement.profiles.features[name] if source == "value" else pd.Series(dtype=float)
        )

    def trajectories(self, variable: str) -> pd.DataFrame:
        """One row a member, nearest first, and one column for each hour of the database."""
        members = self.peers.members.iloc[self.places]
        name, columns = variable.partition("/")[2], {}
        for peers in self.model.database:
            at = peers.rows_of(members.patient_id)
            same_stay = (at >= 0) & (peers.members.id.array.take(at) == members.id.array)
            columns[peers.hour] = np.where(same_stay, peers.values[name].to_numpy()[at], np.nan)
        return pd.DataFrame(columns, members.id)


def find_family(
    model: Model, record: Dataset, hour: int = 0, limits: Limits = DEFAULT_LIMITS
) -> Family:
    """Find the patients most like one patient, from what was known at an hour.

    Parameters
    ----------
    model
        From `fit`.
    record
        One stay, or one sample. The patient is never in their own family.
    hour
        Since admission or the anchor. An hour past the stay's last means the last.
    limits
        What counts as a critical value, where a ward has its own.

    Returns
    -------
    The family, whose `summary` is the row that `predict` gives.

    Examples
    --------
    >>> find_family(model, cohort.select(["A"]), hour=24).members()
    """
    placed = (
        _placed_stay(as_known(record), model, limits)
        if isinstance(record, Cohort)
        else Placement.of(model, record)
    )
    hour = min(max(hour, 0), len(placed.rows) - 1)
    peers, row = model.peers_at(hour), slice(hour, hour + 1)
    point = model.space.coordinates(placed.latent.iloc[row], model.settings.risk_weight)
    places, distances = peers.nearest(point, placed.profiles.rows.patient_id.iloc[row])
    return Family(model, placed, hour, peers, point, places[0], distances[0])


def one_sample(table: SampleTable, sample_id: str) -> SampleTable:
    """A table of that sample alone. Raises `AtlasError` if there is none with that id."""
    if sample_id not in table.values.index:
        raise AtlasError(f"There is no sample {sample_id!r}.")
    return SampleTable(
        table.values.loc[[sample_id]], table.labels.reindex([sample_id]), table.simulated
    )


def _compared(patient: pd.Series, peers: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
    family = peers.iloc[places]
    table = family.quantile(_QUARTILES).T.set_axis(["lower", "median", "upper"], axis=1)
    others = peers.iloc[:: -(-len(peers) // _MOST_COMPARED)].median()
    return table.assign(
        patient=patient[peers.columns].astype(float), others=others, n=family.count()
    )
