"""Transition probabilities from counts, shrunk twice, since most state-action pairs are rare.

An action first gets one effect for all the infected states and one for the others, drawn toward
the usual one. Each pair's own counts are then drawn toward the pooled transitions, tilted by
that effect. What rests on under ten patients is left to the level above, so that no transition
tells of one of them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .regimens import NONE
from .states import IN_ICU, INFECTED, PAPER_REWARDS, STATES

SIZE = len(STATES)
WELLNESS = np.array(list(PAPER_REWARDS.values())) / max(PAPER_REWARDS.values())
"""The scale along which an action's effect tilts the next state. Sliders never move it."""
_PRIOR_STRENGTHS = np.array([10.0, 30, 100, 300, 1000, 3000, 10_000])
_CLEARLY_LIKELIER = 5.0
"""The log likelihood that a weaker prior must gain before it is preferred."""
_LEAST_SPREAD = 0.02**2
_SOFA_BANDS = (4, 8)
_PRIOR_STEPS = 10


@dataclass(frozen=True)
class Shrinkage:
    strength: float
    """How many steps' worth of weight a pair's prior carries."""
    spreads: tuple[float, float]
    """The variance of the actions' effects, without and with infection."""
    p_alike: float
    """The p-value of all antibiotics doing the same for the infected."""


class Enough(NamedTuple):
    """Whether ten patients stand behind each estimate, by (action, state) or broadcast to that."""

    state: np.ndarray
    effect: np.ndarray
    pair: np.ndarray


def cells(steps: pd.DataFrame) -> np.ndarray:
    """Each step's place in a flattened (action, state, next state) array."""
    action, state = steps.action.to_numpy(int), steps.state.to_numpy(int)
    return (action * SIZE + state) * SIZE + steps.next_state.to_numpy(int)


def tally(places: np.ndarray, actions: int, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(places, weights, actions * SIZE * SIZE).reshape(actions, SIZE, SIZE)


def balancing_weights(steps: pd.DataFrame, actions: int) -> np.ndarray:
    """Weights that give every action the same mix of blood pressure and SOFA within a state.

    Without them a drug kept for the sickest would seem to do harm.
    """
    band = np.digitize(steps.sofa.fillna(0), _SOFA_BANDS) * 2 + steps.low_pressure.to_numpy()
    state, action = steps.state.to_numpy(), steps.action.to_numpy()
    counts = np.zeros((2 * len(_SOFA_BANDS) + 2, SIZE, actions))
    np.add.at(counts, (band, state, action), 1)
    usual = counts.sum(axis=0) / np.maximum(counts.sum(axis=(0, 2)), 1)[:, None]
    in_band = (counts + _PRIOR_STEPS * usual) / (counts.sum(axis=2, keepdims=True) + _PRIOR_STEPS)
    return usual[state, action] / in_band[band, state, action]


def shrinkage_for(counts: np.ndarray) -> Shrinkage:
    """As much shrinkage as the counts themselves call for (empirical Bayes)."""
    from scipy.special import chdtrc, gammaln

    pooled = _pooled(counts)
    spreads, p_alike = [], 1.0
    for group in (IN_ICU & ~INFECTED, INFECTED):
        score, information = (part[NONE + 1 :] for part in _effects(counts, pooled, group))
        score, information = score[information > 0], information[information > 0]
        spread = 0.0
        if len(score) > 1:
            # DerSimonian and Laird's estimate, from Cochran's Q.
            total, freedom = information.sum(), len(score) - 1
            unlike = max(0.0, (score**2 / information).sum() - score.sum() ** 2 / total)
            # One standard error more, or thin data would pass for proof that the drugs are alike.
            excess = max(0.0, unlike - freedom) + (2 * freedom) ** 0.5 * (group is INFECTED)
            spread = excess / (total - (information**2).sum() / total)
            p_alike = float(chdtrc(freedom, unlike)) if group is INFECTED else p_alike
        spreads.append(max(float(spread), _LEAST_SPREAD))
    strength = _PRIOR_STRENGTHS[:, None, None]
    seen = counts[NONE + 1 :, IN_ICU]
    tilted = _tilted(counts, pooled, (spreads[0], spreads[1]))
    prior = strength[..., None] * tilted[NONE + 1 :, IN_ICU]
    evidence = (gammaln(prior + seen) - gammaln(prior)).sum(axis=3)
    evidence += gammaln(strength) - gammaln(strength + seen.sum(axis=2))
    evidence = evidence.sum(axis=(1, 2))
    best = _PRIOR_STRENGTHS[evidence >= evidence.max() - _CLEARLY_LIKELIER].max()
    return Shrinkage(float(best), (spreads[0], spreads[1]), p_alike)


def shrunk(counts: np.ndarray, shrinkage: Shrinkage, enough: Enough) -> np.ndarray:
    """(action, state, next state) probabilities."""
    tilted = _tilted(counts, _pooled(counts, enough.state), shrinkage.spreads, enough.effect)
    mixed = counts * enough.pair[..., None] + shrinkage.strength * tilted
    mixed[:, ~IN_ICU] = np.eye(SIZE)[~IN_ICU]
    return mixed / mixed.sum(axis=2, keepdims=True)


def _pooled(counts: np.ndarray, own: np.ndarray = IN_ICU) -> np.ndarray:
    """Over all actions. A rare state borrows from the states that share its infection."""
    totals = counts.sum(axis=0)
    alike = (INFECTED[:, None] == INFECTED) @ totals + 0.1
    totals = totals * own[:, None] + 2 * alike / alike.sum(axis=1, keepdims=True)
    return totals / totals.sum(axis=1, keepdims=True)


def _effects(
    counts: np.ndarray, pooled: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By action: how much better than expected its patients did, and that sum's variance."""
    surprise = WELLNESS - (pooled @ WELLNESS)[:, None]
    variance = (pooled * surprise**2).sum(axis=1)
    score = (counts * surprise)[:, group].sum(axis=(1, 2))
    return score, counts.sum(axis=2)[:, group] @ variance[group]


def _tilted(
    counts: np.ndarray, pooled: np.ndarray, spreads: tuple[float, float], own: np.ndarray = IN_ICU
) -> np.ndarray:
    effect = np.zeros((len(counts), SIZE))
    for group, spread in zip((IN_ICU & ~INFECTED, INFECTED), spreads, strict=True):
        score, information = _effects(counts, pooled, group)
        # A rare antibiotic is taken to be like the other antibiotics, not like having none.
        usual = np.full(len(counts), score[NONE + 1 :].sum() / (information[NONE + 1 :].sum() + 1))
        usual[NONE] = 0
        shrunken = (score + usual / spread) / (information + 1 / spread)
        effect[:, group] = np.where(own[..., group], shrunken[:, None], usual[:, None])
    tilted = pooled * np.exp(effect.clip(-5, 5)[..., None] * WELLNESS)
    return tilted / tilted.sum(axis=2, keepdims=True)
