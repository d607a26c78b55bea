"""Admission proteomes of simulated patients, with a planted panel for each organ."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..concepts.bands import ORGANS
from ..errors import AtlasError
from ..records import SampleTable
from .simulator import simulate

PANELS = (*ORGANS, "infection", "sepsis")
PANEL_SIZE = 10
FEWEST_PROTEINS, MOST_PROTEINS = 100, 5000
_SHARED_FACTORS = 6
_SAMPLES_A_BATCH = 96


@dataclass(frozen=True, eq=False)
class Proteomes:
    table: SampleTable
    """log2 intensities. A sample's id is that of its stay in `simulate(samples, seed)`."""
    panels: dict[str, tuple[str, ...]]


def simulate_proteomes(
    samples: int = 1091,
    proteins: int = 600,
    seed: int = 0,
    *,
    effect: float = 0.6,
    batch_shift: float = 0.2,
    outliers: float = 0.002,
) -> Proteomes:
    """Every seed has the same proteins and panels, in other patients and other batches.

    `effect` and `batch_shift` are in standard deviations of a protein's noise, and `outliers` is
    the share of wild values. Faint proteins often go undetected.
    """
    if not FEWEST_PROTEINS <= proteins <= MOST_PROTEINS:
        raise AtlasError(f"A proteome has {FEWEST_PROTEINS} to {MOST_PROTEINS:,} proteins.")
    simulation = simulate(samples, seed)
    labels = _labels(simulation.truth.stays, simulation.cohort.stays)
    biology, random = np.random.default_rng(proteins), np.random.default_rng([seed, proteins])
    planted = biology.permutation(proteins)[: len(PANELS) * PANEL_SIZE].reshape(len(PANELS), -1)
    scores = random.normal(size=(samples, proteins))
    # Inflammation, haemolysis and the like move many proteins together, and mean nothing here.
    factors = biology.normal(0, 0.2, (_SHARED_FACTORS, proteins))
    scores += random.normal(size=(samples, _SHARED_FACTORS)) @ factors
    for name, columns in zip(PANELS, planted, strict=True):
        state = simulation.truth.stays[name] if name in ORGANS else 2 * labels[name]
        slopes = (
            effect * biology.uniform(0.8, 1.4, PANEL_SIZE) * biology.choice([-1, 1], PANEL_SIZE)
        )
        scores[:, columns] += np.outer(state, slopes)
    batch = np.arange(samples) // _SAMPLES_A_BATCH
    scores += random.normal(0, batch_shift, (batch[-1] + 1, proteins))[batch]
    scores += (random.random(scores.shape) < outliers) * random.normal(0, 10, scores.shape)
    levels = biology.normal(20, 2, proteins) + scores * biology.uniform(0.3, 0.9, proteins)
    levels += random.normal(0, 0.3, (samples, 1))
    levels[levels < random.normal(16, 0.5, levels.shape)] = np.nan
    names = np.array([f"PROT{number:04}" for number in range(1, proteins + 1)])
    table = SampleTable(pd.DataFrame(levels.round(4), labels.index, names), labels, simulated=True)
    return Proteomes(table, dict(zip(PANELS, map(tuple, names[planted].tolist()), strict=True)))


def _labels(truth: pd.DataFrame, stays: pd.DataFrame) -> pd.DataFrame:
    points = truth[list(ORGANS)].round().clip(0, 4).add_prefix("sofa_")
    total = points.sum(axis=1)
    sepsis = truth.infected & (total >= 2)
    labels = points.assign(
        infection=truth.infected * 1.0,
        sepsis=sepsis * 1.0,
        shock=(sepsis & (points.sofa_cardiovascular >= 3)) * 1.0,
        sofa_change=total,
        survival_days=stays.survival_days,
        followed_days=stays.followed_days,
    )
    return labels.set_axis(pd.Index(stays.stay_id, name="sample_id"))
