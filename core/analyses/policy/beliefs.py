"""The belief along a stay, from what was known at each hour."""

import numpy as np
import pandas as pd

from ...scores.hourly import Hourly
from .dynamics import BEFORE_ADMISSION, Dynamics
from .signs import VITAL_EDGES, review_rows, signs_at
from .states import STATE_OF
from .transitions import SIZE

BELIEF_CAUTION = (
    "The belief in infection mostly echoes the cultures and antibiotics that were ordered, so a "
    "low one is no evidence against infection."
)
_POSSIBLE = np.eye(SIZE)[STATE_OF].sum(axis=1)
"""(presentation, state). The bedside rules states out, so only the infection stays hidden."""


def beliefs_at(
    dynamics: Dynamics, hourly: Hourly, rows: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """The signs and beliefs at those hourly rows, which must be in order."""
    needed = np.union1d(rows, review_rows(hourly, dynamics.framing))
    signs = signs_at(hourly, needed, dynamics.framing)
    wanted = np.searchsorted(needed, rows)
    return signs.iloc[wanted].reset_index(drop=True), beliefs_along(dynamics, signs)[wanted]


def beliefs_along(dynamics: Dynamics, signs: pd.DataFrame) -> np.ndarray:
    """(row, state) for a patient still in the ICU. `signs` must hold each stay's earlier reviews.

    An hour between reviews updates the last review's belief, so that no reading counts twice.
    """
    stay, hour, previous, workup = (
        signs[name].to_numpy() for name in ("stay", "hour", "previous", "workup")
    )
    beliefs = _POSSIBLE[signs.presentation.to_numpy()]
    for name, shares in zip(VITAL_EDGES, dynamics.vitals, strict=True):
        # A missing vital sums out to 1.
        beliefs *= np.r_[shares.T, np.ones((1, SIZE))][signs[name].to_numpy()]
    stays = stay.max(initial=0) + 1
    carried, last_workup = np.zeros((stays, SIZE)), np.full(stays, BEFORE_ADMISSION)
    review, early = np.divmod(-hour, dynamics.framing.step_hours)
    order = np.argsort(-review, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(review[order])) + 1):
        own, prior = stay[rows], dynamics.start
        if hour[rows].any():
            prior = (carried[own, None] @ dynamics.transition[previous[rows]])[:, 0]
        joint = prior * beliefs[rows] * dynamics.workup[last_workup[own], workup[rows]]
        beliefs[rows] = joint / joint.sum(axis=1, keepdims=True)
        reviewed = rows[early[rows] == 0]
        carried[stay[reviewed]], last_workup[stay[reviewed]] = beliefs[reviewed], workup[reviewed]
    return beliefs
