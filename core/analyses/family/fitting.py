"""Fits the latent space, and fills the database."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import AtlasError, MissingDataError
from ...features.batches import Limit, stay_batches
from ...features.own import OwnFeatures, own_features, require_alike
from ...features.summaries import feature_names, own_behind
from ...progress import Progress, part_of, quiet
from ...records import Cohort, Dataset, Records, SampleTable
from ...scores.hourly import as_known
from ..evidence import Training
from .contrasts import possible_contrasts
from .database import Peers
from .matching import kind_of, labels_of, matched, with_known_owners
from .model import Model
from .outcomes import Horizon, choose_horizon, supported_horizons
from .profiles import Profiles, landmark_profiles, sample_profiles
from .settings import Settings
from .space import LatentSpace, fit_space
from .subphenotypes import fit_subphenotypes

FEWEST_PATIENTS = 20
LIMIT = Limit(6000)
"""A fit on this many takes about a minute and nearly 2 GB."""
_MOST_ROWS_TO_LEARN_FROM = 40_000
_ENOUGH_AT_AN_HOUR = 60

Entries = tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]
"""Members, latent, values and labels, as `Peers` holds them, for any hours."""


def lacks(data: Records) -> list[str]:
    samples = isinstance(data, SampleTable)
    labels = labels_of(data)
    if len(data) < FEWEST_PATIENTS:
        return [f"at least {FEWEST_PATIENTS} {'samples' if samples else 'stays'}"]
    if samples:
        usable = supported_horizons(labels) or possible_contrasts(labels)
        return [] if usable else ["labels: survival, SOFA parts or any yes/no column"]
    return [] if supported_horizons(labels) else ["outcomes: who died and who survived"]


def fit(data: Dataset, settings: Settings, progress: Progress) -> Model:
    progress(0, "Summarising each patient")
    profiles, horizon = learning_profiles(data, settings)
    model = fit_profiles(profiles, horizon, data, settings, part_of(progress, 0.1, 0.85))
    for one in model.own:
        if not any(own_behind(name, (one,)) for name in model.space.scaler.names):
            raise MissingDataError(f"{one.label} varies in too few patients to be a feature.")
    progress(0.85, "Finding subphenotypes")
    peers = model.peers_at()
    reference = (profiles.rows.hour == peers.hour) & profiles.rows.id.isin(peers.members.id)
    groups = fit_subphenotypes(
        model.space, profiles.take(reference.to_numpy()), settings.subphenotypes, settings.seed
    )
    return _checked(replace(model, subphenotypes=groups))


def add_patients(model: Model, data: Records, progress: Progress = quiet) -> Model:
    """Grow the database without fitting again.

    Parameters
    ----------
    model
        From `fit`. It is not changed.
    data
        Stays or samples, as the model was fitted on, with outcomes for the model's horizon.
        A patient who is in the database already stays as they are.
    progress
        Called with the share done and the name of the present step.

    Returns
    -------
    A model with the same panels and axes, whose families may hold these patients too.

    Examples
    --------
    >>> larger = add_patients(fit(last_year), this_year)
    """
    model.require_members()
    data = matched(model, data)
    if mismatch := model.training.other_anchor(data):
        raise MissingDataError(mismatch)
    if model.horizon.name:
        choose_horizon(labels_of(data), model.horizon.name)
    entries: list[Entries] = [
        (p.members.assign(hour=p.hour), p.latent, p.values, p.labels) for p in model.database
    ]
    owners: dict[str, str] = {}
    for profiles in _batches(data, model, progress):
        profiles = with_known_owners(model, _with_outcomes(profiles, model.horizon))
        owners |= _owners(profiles)
        if len(profiles):
            entries.append(_entries(model.space, model.horizon, profiles, model.settings.seed))
    owners |= model.owners
    simulated = model.training.simulated or data.simulated
    grown = replace(
        model,
        database=_database(model.space, entries, model.settings),
        owners=owners,
        training=replace(_training(owners, data, model.horizon), simulated=simulated),
    )
    return _checked(grown)


def learning_profiles(data: Dataset, settings: Settings) -> tuple[Profiles, Horizon]:
    if isinstance(data, SampleTable):
        profiles = sample_profiles(data)
        horizon = choose_horizon(profiles.labels, settings.horizon)
    else:
        horizon, own = choose_horizon(data.stays, settings.horizon), _own(data, settings)
        profiles = landmark_profiles(data, feature_names(as_known(data), own), own=own)
    profiles = _with_outcomes(profiles, horizon)
    if profiles.rows.patient_id.nunique() < FEWEST_PATIENTS:
        raise MissingDataError(f"Families need {FEWEST_PATIENTS} patients whose outcome is known.")
    return profiles, horizon


def fit_profiles(
    profiles: Profiles, horizon: Horizon, data: Dataset, settings: Settings, progress: Progress
) -> Model:
    """Everything but the subphenotypes. `data` only tells what kind of records these are."""
    kind = kind_of(data)
    order = np.random.default_rng(settings.seed).permutation(len(profiles))
    some = profiles.take(np.sort(order[:_MOST_ROWS_TO_LEARN_FROM]))
    space = fit_space(some, horizon.outcomes(some.labels), kind, settings, progress)
    database = _database(space, [_entries(space, horizon, profiles, settings.seed)], settings)
    training = training_on(profiles, data, horizon)
    own = _own(data, settings)
    return Model(settings, training, horizon, space, database, _owners(profiles), own=own)


def training_on(profiles: Profiles, data: Dataset, horizon: Horizon) -> Training:
    return _training(_owners(profiles), data, horizon)


def _checked(model: Model) -> Model:
    return replace(model, doubt=model.peers_at().doubt()) if model.horizon.name else model


def _with_outcomes(profiles: Profiles, horizon: Horizon) -> Profiles:
    watched = horizon.outcomes(profiles.labels).watched > 0
    return profiles if not horizon.name or watched.all() else profiles.take(watched.to_numpy())


def _own(data: Dataset, settings: Settings) -> OwnFeatures:
    if isinstance(data, Cohort):
        return own_features(data, settings.own_features)
    if settings.own_features:
        raise AtlasError("Every measurement of a table of samples is a feature already.")
    return ()


def _batches(data: Records, model: Model, progress: Progress) -> Iterator[Profiles]:
    names = model.space.scaler.names
    if isinstance(data, SampleTable):
        yield sample_profiles(data, names)
        return
    require_alike(model.own, data)
    done = 0
    for batch in stay_batches(data):
        progress(done / len(data), "Adding patients to the database")
        yield landmark_profiles(batch, names, own=model.own)
        done += len(batch)


def _entries(space: LatentSpace, horizon: Horizon, profiles: Profiles, seed: int) -> Entries:
    rows = profiles.rows
    # Of a patient's several stays, one stands for them at each hour, so no death counts twice.
    stays, distinct = pd.factorize(rows.id)
    order = np.argsort(np.random.default_rng(seed).random(len(distinct))[stays], kind="stable")
    profiles = profiles.take(np.sort(order[~rows.iloc[order].duplicated(["patient_id", "hour"])]))
    labels = profiles.labels
    who = profiles.rows[["id", "patient_id", "hour"]]
    members = pd.concat([who, horizon.outcomes(labels)], axis=1).assign(
        sofa_change=labels.get("sofa_change", np.nan),
        died_within_a_day=labels.get("died_within_a_day", False),
    )
    names = list(space.scaler.names)
    if space.kind == "stays":
        names = [
            name for name in names if name.endswith((":now", ":rate_24h")) and name != "hour:now"
        ]
    latent = pd.concat(map(space.locate, profiles.in_parts()), ignore_index=True)
    return members, latent, profiles.features[names], labels


def _database(space: LatentSpace, entries: list[Entries], settings: Settings) -> tuple[Peers, ...]:
    frames = [pd.concat(parts, ignore_index=True) for parts in zip(*entries, strict=True)]
    members = frames[0][~frames[0].duplicated(["patient_id", "hour"])]
    enough = min(_ENOUGH_AT_AN_HOUR, members.patient_id.nunique() / 2)
    database = []
    for hour, present in members.groupby("hour"):
        if len(present) >= enough:
            who, latent, values, labels = (
                f.loc[present.index].reset_index(drop=True) for f in frames
            )
            points = space.coordinates(latent, settings.risk_weight)
            size = settings.family_size(len(who))
            database.append(
                Peers.of(int(hour), who.drop(columns="hour"), latent, values, labels, points, size)
            )
    return tuple(database)


def _training(owners: dict[str, str], data: Records, horizon: Horizon) -> Training:
    kind = kind_of(data)
    rule = f"Every {kind[:-1]}" + (f" followed for death {horizon.words}" if horizon.name else "")
    rule += ", compared with others at the same hour of their stay." if kind == "stays" else "."
    patients = frozenset(owners.values())
    return Training(len(owners), len(patients), rule, data.simulated, patients, anchor=data.anchor)


def _owners(profiles: Profiles) -> dict[str, str]:
    return dict(zip(profiles.rows.id.tolist(), profiles.rows.patient_id.tolist(), strict=True))
