"""k-means groups in the latent space, their subclusters, and what sets each group apart."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...features.case_mix import FEWEST_PATIENTS
from .panels import select_panel
from .profiles import Profiles
from .space import LatentSpace

TOP_FEATURES = 5
MOST_PATIENTS = 5000
_MOST_SUBCLUSTERS = 6
_PATIENTS_A_SUBCLUSTER = 25
_NOTABLY_RAISED = 0.12


@dataclass(frozen=True, eq=False)
class Subphenotypes:
    """Numbered from 1, from the least organ dysfunction to the most."""

    centres: pd.DataFrame
    names: dict[int, str]
    patients: pd.DataFrame
    """patient_id, subphenotype, subcluster, in the order of each group's dendrogram.

    In a model file this is empty, and so is `top_features`.
    """
    top_features: pd.DataFrame
    """subphenotype, feature, importance, q, then quartiles inside and outside the group."""
    septic_only: bool

    def assign(self, latent: pd.DataFrame) -> np.ndarray:
        gaps = latent[self.centres.columns].to_numpy()[:, None] - self.centres.to_numpy()
        return (gaps**2).sum(axis=2).argmin(axis=1) + 1


def fit_subphenotypes(
    space: LatentSpace, profiles: Profiles, count: int, seed: int
) -> Subphenotypes | None:
    """From one row a patient: the septic ones, where sepsis is recorded and they are enough."""
    from sklearn.cluster import KMeans

    septic = np.flatnonzero(profiles.labels.get("sepsis", pd.Series()) == 1)
    septic_only = len(septic) >= count * FEWEST_PATIENTS
    profiles = profiles.take((septic if septic_only else np.arange(len(profiles)))[:MOST_PATIENTS])
    titles = space.informative_axes
    axes = space.locate(profiles)[list(titles)]
    distinct = min(len(axes.round(3).drop_duplicates()), 2 ** len(titles))
    for clusters in range(min(count, len(axes) // FEWEST_PATIENTS, distinct), 1, -1):
        with threadpool_limits(1):
            means = KMeans(clusters, n_init=10, random_state=seed).fit(axes.to_numpy())
        # A smaller group's centre would tell of its few patients.
        if np.bincount(means.labels_).min() >= FEWEST_PATIENTS:
            break
    else:
        return None
    order = np.argsort(means.cluster_centers_.sum(axis=1))
    centres = pd.DataFrame(means.cluster_centers_[order], range(1, clusters + 1), axes.columns)
    group = np.argsort(order)[means.labels_] + 1
    patients = [
        _subclusters(axes[group == number], profiles.rows.patient_id).assign(subphenotype=number)
        for number in centres.index
    ]
    return Subphenotypes(
        centres,
        {n: _name(n, (centres.loc[n] - axes.mean()).rename(titles)) for n in centres.index},
        pd.concat(patients, ignore_index=True),
        _top_features(space, profiles, group, seed),
        septic_only,
    )


def _name(number: int, excess: pd.Series) -> str:
    raised = excess[excess >= _NOTABLY_RAISED].nlargest(3).index
    if len(raised):
        return f"{number}: {', '.join(raised).capitalize()}"
    return f"{number}: {'Mildest' if number == 1 else 'In between'}"


def _subclusters(axes: pd.DataFrame, patients: pd.Series) -> pd.DataFrame:
    from scipy.cluster.hierarchy import fcluster, leaves_list, linkage

    tree = linkage(axes.to_numpy(), "ward")
    count = np.clip(len(axes) // _PATIENTS_A_SUBCLUSTER, 1, _MOST_SUBCLUSTERS)
    order = leaves_list(tree)
    parts = fcluster(tree, count, "maxclust")[order]
    return pd.DataFrame({"patient_id": patients[axes.index[order]], "subcluster": parts})


def _top_features(
    space: LatentSpace, profiles: Profiles, group: np.ndarray, seed: int
) -> pd.DataFrame:
    names = pd.Index(space.scaler.names)
    # A stay's several summaries of one variable would fill the list between them.
    single = ~names.str.endswith((":lowest", ":highest", ":mean_24h")) | (space.kind == "samples")
    columns = space.candidates[single[space.candidates]]
    scores = space.scaler.scores(profiles.features)[:, columns]
    generator, rows = np.random.default_rng(seed), []
    for number in np.unique(group):
        inside = group == number
        for column, found in select_panel(scores, inside, TOP_FEATURES, generator).iterrows():
            name = names[columns[column]]
            values = profiles.features[name]
            quartiles = [values[side].quantile([0.25, 0.5, 0.75]) for side in (inside, ~inside)]
            rows.append((number, name, found.importance, found.q, *np.concatenate(quartiles)))
    spread = [f"{side}{part}" for side in ("", "others_") for part in ("lower", "median", "upper")]
    return pd.DataFrame(rows, columns=["subphenotype", "feature", "importance", "q", *spread])
