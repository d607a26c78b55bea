"""Chi-square over hours, with p-values that treat a patient, not an hour, as the unit."""

import numpy as np
import pandas as pd

from ...arrays import spans

PERMUTATIONS = 199
_ALIKE_IN_LENGTH = 10


def chi_square(table: np.ndarray) -> float:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    return float(((table - expected)[expected > 0] ** 2 / expected[expected > 0]).sum())


def crossed(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    cells = first.astype("int64") * shape[1] + second
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def p_between_sequences(
    first: np.ndarray, second: np.ndarray, patient: np.ndarray, generator: np.random.Generator
) -> float:
    """Pairs each patient's `first` with the `second` of a patient of about the same length.

    Whole sequences move, stretched to fit, so an hour keeps its neighbours and its place.
    """
    codes = pd.factorize(patient, sort=True)[0]
    order, lengths = np.argsort(codes, kind="stable"), np.bincount(codes)
    if len(lengths) < 2:
        return np.nan
    shape = (int(first.max()) + 1, int(second.max()) + 1)
    first, second, starts = first[order], second[order], np.cumsum(lengths) - lengths
    progress = (spans(0 * lengths, lengths) + 0.5) / np.repeat(lengths, lengths)
    rank = np.argsort(np.argsort(lengths, kind="stable"))
    blocks = rank * max(1, len(lengths) // _ALIKE_IN_LENGTH) // len(lengths)

    def statistic(partner: np.ndarray) -> float:
        within = (progress * np.repeat(lengths[partner], lengths)).astype("int64")
        return chi_square(
            crossed(first, second[np.repeat(starts[partner], lengths) + within], shape)
        )

    shuffled = [statistic(_shuffled_within(blocks, generator)) for _ in range(PERMUTATIONS)]
    return _p_value(statistic(np.arange(len(lengths))), shuffled)


def p_between_groups(
    counts: np.ndarray, group: np.ndarray, patient: np.ndarray, generator: np.random.Generator
) -> float:
    """`counts` has a row a stay. Patients with as many stays as each other swap their groups."""
    codes = pd.factorize(patient, sort=True)[0]
    order, stays = np.argsort(codes, kind="stable"), np.bincount(codes)
    if len(stays) < 2 or len(set(group)) < 2:
        return np.nan
    counts, starts = counts[order].astype("float64"), np.cumsum(stays) - stays
    membership = np.eye(group.max() + 1)[group[order]]

    def statistic(partner: np.ndarray) -> float:
        return chi_square(counts.T @ membership[spans(starts[partner], stays)])

    shuffled = [statistic(_shuffled_within(stays, generator)) for _ in range(PERMUTATIONS)]
    return _p_value(statistic(np.arange(len(stays))), shuffled)


def _shuffled_within(blocks: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    partner = np.empty(len(blocks), "int64")
    partner[np.argsort(blocks, kind="stable")] = np.argsort(blocks + generator.random(len(blocks)))
    return partner


def _p_value(observed: float, shuffled: list[float]) -> float:
    return float(1 + np.sum(np.array(shuffled) >= observed - 1e-9)) / (1 + len(shuffled))
