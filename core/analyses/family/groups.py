"""What became of groups of patients: subphenotypes, the septic-shock split, early deaths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.estimate import Estimate, proportion
from ...stats.survival import SurvivalCurve, kaplan_meier
from ...stats.verdict import Verdict
from .database import Peers
from .model import Model
from .outcomes import HORIZON_DAYS, LONGEST_CURVE_DAYS


@dataclass(frozen=True, eq=False)
class Group:
    """Some patients of the database at hour 24, and what became of them."""

    name: str
    places: np.ndarray
    """Its patients' rows in the peers."""
    deaths: int
    mortality: Estimate
    survival: SurvivalCurve
    failing: dict[str, float]
    """The share who were cases on each axis, by its title."""

    @classmethod
    def of(cls, name: str, model: Model, peers: Peers, places: np.ndarray) -> Group:
        members, labels = peers.members.iloc[places], peers.labels.iloc[places]
        curve = survival_of(members, LONGEST_CURVE_DAYS if model.horizon.followed else HORIZON_DAYS)
        mortality = proportion(members.died.sum(), len(members) if model.horizon.name else 0)
        if model.horizon.name == "30d" and (members.watched < 1).any():
            alive = curve.at(HORIZON_DAYS)
            mortality = Estimate(1 - alive.value, 1 - alive.high, 1 - alive.low, alive.n)
        contrasts = (panel.contrast for panel in model.space.axes)
        failing = {c.title: float(pd.Series(c.observed(labels)).mean()) for c in contrasts}
        return cls(name, places, int(members.died.sum()), mortality, curve, failing)


def survival_of(members: pd.DataFrame, until: float = HORIZON_DAYS) -> SurvivalCurve:
    return kaplan_meier(members.days.to_numpy(), members.dead.to_numpy(), until)


def subphenotype_groups(model: Model, within: int | None = None) -> list[Group]:
    """Describe the subphenotypes, or the subclusters of one.

    Parameters
    ----------
    model
        From `fit`.
    within
        The number of a subphenotype, to get its subclusters.

    Returns
    -------
    The groups, each with its patients in dendrogram order. Empty where no axis beats chance.
    """
    model.require_members()
    found, peers = model.subphenotypes, model.peers_at()
    if found is None:
        return []
    patients = found.patients.assign(place=peers.rows_of(found.patients.patient_id))
    patients = patients[patients.place >= 0]
    if within is None:
        numbers, names = patients.subphenotype, found.names
    else:
        patients = patients[patients.subphenotype == within]
        numbers = patients.subcluster
        names = {number: f"{within}.{number}" for number in np.unique(numbers)}
    places = {name: patients.place[numbers == n].to_numpy() for n, name in names.items()}
    return _groups(model, peers, places)


def shock_split(model: Model) -> list[Group]:
    """Part sepsis without shock by whether the shock classifier favours shock.

    Returns
    -------
    Those unlike shock, those like it, and shock itself. Empty unless the classifier beats chance.
    """
    model.require_members()
    peers = model.peers_at()
    panel = next((p for p in model.space.classifiers if p.contrast.name == "shock"), None)
    if panel is None or panel.standing is not Verdict.BETTER or "sepsis" not in peers.labels:
        return []
    # The paper's cut of one half, for classes of equal size.
    alike = (
        peers.latent.classifier_shock > panel.cases / (panel.cases + panel.controls)
    ).to_numpy()
    shock = panel.contrast.observed(peers.labels) == 1
    sepsis = (peers.labels.sepsis == 1).to_numpy() & ~shock
    masks = {
        "Sepsis, unlike shock": sepsis & ~alike,
        "Sepsis, like shock": sepsis & alike,
        "Septic shock": shock,
    }
    return _groups(model, peers, {name: np.flatnonzero(mask) for name, mask in masks.items()})


def timing_groups(model: Model, families: pd.DataFrame) -> list[Group]:
    """Part patients by whether their family's mortality is above the cohort's, and comes early.

    Parameters
    ----------
    model
        From `fit`.
    families
        The rows of `map_database(model)`.

    Returns
    -------
    Up to four groups. A patient whose family has no death by day 30 is in none.
    """
    peers = model.peers_at()
    timed = families[families.early_death_ratio.notna()]
    high, early = timed.mortality > peers.usual_mortality, timed.early_death_ratio > 0.5
    places = {
        f"{risk} mortality, mostly {when}": timed.index[by_risk & by_time].to_numpy()
        for risk, by_risk in (("Low", ~high), ("High", high))
        for when, by_time in (("late", ~early), ("early", early))
    }
    return _groups(model, peers, places)


def _groups(model: Model, peers: Peers, places: dict[str, np.ndarray]) -> list[Group]:
    return [Group.of(name, model, peers, rows) for name, rows in places.items() if len(rows)]
