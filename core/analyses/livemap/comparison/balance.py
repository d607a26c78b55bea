"""Whether the groups were alike on day 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....features.batches import stay_batches
from ....features.scaling import Scaler
from ....progress import Progress, quiet
from ....records import ADMISSION, Cohort, Stays
from ....scores.hourly import as_known, final
from ....scores.readings import HOUR
from ....scores.sofa import sofa
from ....stats.embedding import fit_pca
from ..model import Model
from ..pathogens import FLAGS, flag_results
from ..prediction import states
from .own_facts import fact_traits

MOST_DRAWN = 400
"""Patients of each group in the pairwise distances, the PCA and the t-SNE."""
PERMUTATIONS = 999


@dataclass(frozen=True, eq=False)
class Balance:
    traits: pd.DataFrame
    """trait, then mean_0, mean_1, n_0, n_1 and the standardised difference."""
    points: pd.DataFrame
    """stay_id, group, mean_distance (to all others), pca_x, pca_y, tsne_x, tsne_y."""
    pairwise: tuple[float, float, float]
    """The mean distance within group 0, within group 1, and between them."""
    p_value: float
    """Of the energy statistic, by permuting the groups."""
    explained: tuple[float, float]
    pathogens: pd.DataFrame
    """organism, group, then the patients with each flag from a culture drawn by hour 24."""


def balance(
    model: Model,
    cohort: Stays,
    group: np.ndarray,
    distance: np.ndarray,
    organisms: Sequence[str],
    seed: int,
    progress: Progress = quiet,
) -> Balance:
    from scipy.spatial.distance import pdist, squareform
    from sklearn.manifold import TSNE

    random = np.random.default_rng(seed)
    drawn = np.sort(
        np.concatenate(
            [random.permutation(np.flatnonzero(group == n))[:MOST_DRAWN] for n in (0, 1)]
        )
    )
    is_drawn, done = np.isin(np.arange(len(cohort)), drawn), 0
    parts, totals, grown = [], [], np.zeros((len(organisms), len(FLAGS), 2), int)
    for part in stay_batches(cohort):
        progress(done / len(cohort), "Checking the balance on day 1")
        rows, first_day = slice(done, done + len(part)), as_known(part.known_after(24))
        parts.append(states(model, first_day, first_day.last_rows[is_drawn[rows]]))
        before = first_day if cohort.anchor == ADMISSION else as_known(part.known_after(0))
        totals.append([sofa(one).sofa.to_numpy()[one.last_rows] for one in (first_day, before)])
        grown += _pathogen_counts(part, group[rows], organisms)
        done += len(part)
    values, (first_sofa, sofa_at_anchor) = np.concatenate(parts), np.hstack(totals)
    scaler, scaled = Scaler.standard(values, np.inf), np.zeros_like(values)
    scaled[:, scaler.columns] = scaler(values)
    apart = squareform(pdist(scaled))
    projection = fit_pca(scaled)
    pca = projection.place(scaled)
    tsne = TSNE(perplexity=min(30, (len(drawn) - 1) / 3), max_iter=500, random_state=seed)
    embedded = tsne.fit_transform(scaled) if scaled.any() else pca
    points = {
        "stay_id": cohort.stays.stay_id.array.take(drawn),
        "group": group[drawn],
        "mean_distance": apart.sum(axis=1) / (len(drawn) - 1),
        **dict(zip(("pca_x", "pca_y", "tsne_x", "tsne_y"), (*pca.T, *embedded.T), strict=True)),
    }
    shuffled = [group[drawn], *(random.permutation(group[drawn]) for _ in range(PERMUTATIONS))]
    first, second, between = _mean_distances(apart, np.array(shuffled, float))
    energy = 2 * between - first - second
    traits = {
        "Age (years)": cohort.stays.age,
        "Female (share)": cohort.stays.sex.map({"female": 1.0, "male": 0.0}),
        "SOFA on day 1": first_sofa,
        "Distance on day 1": distance,
        **fact_traits(cohort),
    }
    if cohort.anchor != ADMISSION:
        traits[f"SOFA at {cohort.anchor}"] = sofa_at_anchor
    return Balance(
        traits=_standardised_differences(pd.DataFrame(traits, dtype=float), group),
        points=pd.DataFrame(points),
        pairwise=(float(first[0]), float(second[0]), float(between[0])),
        p_value=float((energy >= energy[0]).mean()),
        explained=projection.explained,
        pathogens=_pathogens(organisms, grown),
    )


def _mean_distances(apart: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Within each group and between them, for each row of memberships."""
    first = 1 - second
    one, other = first[0].sum(), second[0].sum()
    from_first = first @ apart
    return [
        (from_first * first).sum(axis=1) / (one * (one - 1)),
        ((apart.sum(axis=0) - from_first) * second).sum(axis=1) / (other * (other - 1)),
        (from_first * second).sum(axis=1) / (one * other),
    ]


def _standardised_differences(traits: pd.DataFrame, group: np.ndarray) -> pd.DataFrame:
    first, second = traits[group == 0], traits[group == 1]
    spread = np.sqrt((first.var() + second.var()) / 2)
    table = {
        "mean_0": first.mean(),
        "mean_1": second.mean(),
        "n_0": first.count(),
        "n_1": second.count(),
        "difference": (second.mean() - first.mean()) / spread.where(spread > 0),
    }
    return pd.DataFrame(table).reset_index(names="trait")


def _pathogen_counts(cohort: Cohort, group: np.ndarray, organisms: Sequence[str]) -> np.ndarray:
    """By organism, flag and group."""
    hourly = final(cohort)

    def patients(flag: str, organism: str) -> np.ndarray:
        early = [
            found.stay[found.time <= hourly.began[found.stay] + 24 * HOUR]
            for found in flag_results(hourly, flag, organism)
        ]
        return np.bincount(group[np.unique(np.concatenate(early))], minlength=2)

    counts = [patients(flag, organism) for organism in organisms for flag in FLAGS]
    return np.array(counts, int).reshape(-1, len(FLAGS), 2)


def _pathogens(organisms: Sequence[str], grown: np.ndarray) -> pd.DataFrame:
    rows = []
    for organism, counts in zip(organisms, grown, strict=True):
        if counts.any():
            rows += [(organism.capitalize(), number, *counts[:, number]) for number in (0, 1)]
    return pd.DataFrame(rows, columns=["organism", "group", *FLAGS])
