"""Many patients' families at once, for drawing. Families are never found on a picture."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...records import Records, SampleTable
from .model import REFERENCE_HOUR, Model
from .prediction import family_rows, profiles_of
from .profiles import Profiles

MOST_DRAWN = 2000
MOST_NEWCOMERS = {"stays": 200, "samples": 1000}


@dataclass(frozen=True, eq=False)
class Mapped:
    """Patients in the latent space, each with the outcome of their own family."""

    rows: pd.DataFrame
    """id, mortality, deaths, family_size, early_death_ratio, the axes and any subphenotype."""
    points: np.ndarray


def map_database(model: Model, hour: float = REFERENCE_HOUR) -> Mapped:
    """Sum up the family of each patient in the database, or of `MOST_DRAWN` at random.

    Parameters
    ----------
    model
        From `fit`.
    hour
        Of the stay. The database's nearest hour is used.

    Returns
    -------
    The patients, indexed by their row in `model.peers_at(hour)`.
    """
    model.require_members()
    peers = model.peers_at(hour)
    rows = np.sort(np.random.default_rng(0).permutation(len(peers))[:MOST_DRAWN])
    families, _ = peers.nearest(peers.points[rows], peers.patients[rows])
    table = pd.DataFrame({**peers.mortality(families), **peers.timing(families)}, rows)
    latent = peers.latent.iloc[rows]
    if model.subphenotypes:
        table["subphenotype"] = model.subphenotypes.assign(latent)
    table = table.join(latent[model.space.axis_columns]).assign(id=peers.members.id)
    return Mapped(table, peers.points[rows])


def map_newcomers(model: Model, data: Records, hour: int) -> Mapped:
    """Sum up the families of another cohort's first patients.

    Parameters
    ----------
    model
        From `fit`.
    data
        Stays or samples, of which `MOST_NEWCOMERS` are taken.
    hour
        Of the stay. A stay that ended too soon to be compared at this hour is left out.

    Returns
    -------
    The patients, with every column of `predict`.
    """
    most = MOST_NEWCOMERS[model.space.kind]
    if isinstance(data, SampleTable):
        data = SampleTable(data.values.head(most), data.labels.head(most))
    else:
        data = data.select(data.stays.stay_id[:most]).known_after(hour)
    profiles = Profiles.joined(list(profiles_of(model, data, last_only=True)))
    latent = model.space.locate(profiles)
    rows = family_rows(model, profiles, latent)
    there = (rows.compared_at_hour == model.peers_at(hour).hour).to_numpy()
    return Mapped(rows[there], model.space.coordinates(latent, model.settings.risk_weight)[there])
