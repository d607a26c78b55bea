"""The database as cells of alike patients, in which form a model may leave its workspace."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.case_mix import FEWEST_PATIENTS
from ...scores.sofa import ORGANS
from .database import Peers, illest
from .model import Model
from .panels import Panel

_STEPS = 20
_STEPS_OF_A_SCORE = 2
"""Means are rounded to so many steps a unit, since the others' values may stand in for gaps and
so be known. Unrounded, a mean would then give away the one patient who was measured."""


def shareable(model: Model) -> Model:
    if not model.lists_members:
        return model
    space, groups = model.space, model.subphenotypes
    database = [_in_cells(model, peers, rows) for peers, rows in _rows_to_share(model)]
    if not database:
        raise MissingDataError(f"A family's file needs {FEWEST_PATIENTS} patients at some hour.")
    axes, classifiers = (tuple(map(_bare, panels)) for panels in (space.axes, space.classifiers))
    return replace(
        model,
        space=replace(space, folds={}, possible_axes={}, axes=axes, classifiers=classifiers),
        database=tuple(database),
        owners={},
        subphenotypes=groups
        and replace(groups, patients=pd.DataFrame(), top_features=pd.DataFrame()),
    )


def cell_numbers(points: np.ndarray) -> np.ndarray:
    """Halves the points across their longest direction, until the parts are just large enough."""
    numbers = np.empty(len(points), int)
    # Shuffled, or equal points would share a cell by the order of their admission.
    parts, done = [np.random.default_rng(0).permutation(len(points))], 0
    while parts:
        rows = parts.pop()
        if (cells := len(rows) // FEWEST_PATIENTS) < 2:
            numbers[rows], done = done, done + 1
            continue
        centred = points[rows] - points[rows].mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
        parts += np.split(rows[np.argsort(along, kind="stable")], [cells // 2 * len(rows) // cells])
    return numbers


def _bare(panel: Panel) -> Panel:
    """The two values of a user's own label may be dates, or the names of two doctors."""
    contrast = panel.contrast
    if contrast.name not in ORGANS:
        contrast = replace(contrast, case=1, control=0)
    return replace(panel, contrast=contrast, roc=pd.DataFrame())


def _rows_to_share(model: Model) -> list[tuple[Peers, np.ndarray]]:
    """For each hour. Two hours' totals differ by nobody, or by enough patients to hide each."""
    shared: list[tuple[Peers, np.ndarray]] = []
    later = pd.Index([])
    for peers in reversed(model.database):
        stayed = peers.patients.isin(later)
        rows = np.flatnonzero(stayed | ((~stayed).sum() >= FEWEST_PATIENTS))
        if len(rows) >= FEWEST_PATIENTS:
            shared.insert(0, (peers, rows))
            later = peers.patients[rows]
    return shared


def _in_cells(model: Model, peers: Peers, rows: np.ndarray) -> Peers:
    space, points, counts = model.space, peers.points[rows], peers.counts.iloc[rows]
    cell = cell_numbers(points)
    sums = counts.drop(columns="sofa_change").groupby(cell).sum().round().astype(int)
    # A cell may hold a single known change, so each first becomes a mean of enough of them.
    change = counts.sofa_change.dropna()
    pools = change.groupby(cell_numbers(peers.points[change.index]))
    change = pools.transform("mean").where(pools.transform("size") >= FEWEST_PATIENTS)
    sums["sofa_change"] = change.reindex(rows).groupby(cell).mean().round(1)
    latent = peers.latent.iloc[rows].fillna(space.usual).groupby(cell).mean()
    steps = np.where(latent.columns.isin(space.usual.index), _STEPS_OF_A_SCORE, _STEPS)
    latent = latent.mul(steps).round().div(steps)
    cells = Peers(
        peers.hour,
        sums,
        space.coordinates(latent, model.settings.risk_weight),
        size=int(np.clip(round(peers.size * len(sums) / len(rows)), 1, len(sums))),
        expected=pd.Series(peers.expected[rows]).groupby(cell).mean().to_numpy(),
        illest=np.floor(illest(peers.latent, max(peers.size, 3 * FEWEST_PATIENTS)) * 10) / 10,
        odds_ratio=peers.odds_ratio,
    ).tuned_to(peers)
    return replace(cells, reach=round(cells.reach + 0.05, 1))
