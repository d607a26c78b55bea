"""The cohort as the clusters see it. Descriptive: it is measured on the stays that were fitted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...outcomes import counted_deaths, recorded_places
from ...progress import Progress, quiet
from ...scores.hourly import Hourly
from ...stats.estimate import Estimate, proportion
from .association import crossed
from .comparison import KMeansComparison, Stability, compare_with_kmeans, stability
from .kinds import NO_CLUSTER
from .learning import Learned
from .modes import level_counts, some_rows
from .settings import Settings
from .shifts import find_shifts
from .tables import PaperTable, paper_tables

STACKED_STAYS = 150
STACKED_HOURS = 14 * 24
_BINS = 40
_MOST_RECORDS_FOR_A_MEDIAN = 200_000


@dataclass(frozen=True, eq=False)
class SetOverview:
    """Arrays by cluster begin with cluster 1."""

    records: np.ndarray
    """Hours of monitoring, or days of therapy."""
    patterns: int
    stays: np.ndarray
    """Stays that were ever in the cluster."""
    deaths: tuple[Estimate, ...]
    """Among the stays that spent more hours in this cluster than in any other."""
    level_counts: np.ndarray
    """Records by cluster, column and level."""
    medians: np.ndarray
    """By cluster and column."""
    histograms: dict[str, tuple[np.ndarray, np.ndarray]]
    """Counts and edges."""
    flows: np.ndarray
    """Lasting shifts, from cluster to cluster."""
    stacked: np.ndarray
    """Clusters by stay of `Overview.stacked_stays` and hour; -1 after the stay."""
    kmeans: KMeansComparison
    stability: Stability


@dataclass(frozen=True, eq=False)
class Overview:
    monitoring: SetOverview
    therapy: SetOverview | None
    outcome: str | None
    """Where deaths were counted, in words; None when the cohort has no outcomes."""
    stacked_stays: tuple[str, ...]
    example_stay: str
    """One that shows both ribbons and a shift, if any does."""
    tables: tuple[PaperTable, ...]


def overview(
    hourly: Hourly,
    monitoring: Learned,
    therapy: Learned | None,
    settings: Settings,
    progress: Progress = quiet,
) -> Overview:
    stays = hourly.cohort.stays
    stacked = some_rows(len(stays), STACKED_STAYS, np.random.default_rng(settings.seed))
    progress(0, "Resampling patients")
    of_monitoring = _describe(hourly, monitoring, stacked, settings)
    progress(0.5, "Resampling patients")
    of_therapy = _describe(hourly, therapy, stacked, settings) if therapy else None
    progress(0.7, "Making the tables")
    return Overview(
        of_monitoring,
        of_therapy,
        counted_deaths(stays).where if recorded_places(stays) else None,
        tuple(stays.stay_id.take(stacked)),
        stays.stay_id[_example(hourly, monitoring, therapy, settings)],
        paper_tables(hourly, monitoring, therapy, settings.seed),
    )


def _describe(
    hourly: Hourly, learned: Learned, stacked: np.ndarray, settings: Settings
) -> SetOverview:
    stays, clusters, records, k = (
        hourly.cohort.stays,
        learned.clusters,
        learned.records,
        learned.clustering.k,
    )
    hours = crossed(hourly.stay, clusters, (len(stays), k + 1))[:, 1:]
    main, death = np.where(hours.any(axis=1), hours.argmax(axis=1), -1), counted_deaths(stays).died
    followed = [death[(main == at) & ~np.isnan(death)] for at in range(k)]
    shifts = find_shifts(hourly.stay, clusters, settings.lasting_hours)
    patient = pd.factorize(stays.patient_id, sort=True)[0]
    return SetOverview(
        records=np.bincount(clusters[records] - 1, minlength=k),
        patterns=len(learned.patterns),
        stays=(hours > 0).sum(axis=0),
        deaths=tuple(proportion(died.sum(), len(died)) for died in followed),
        level_counts=level_counts(learned.levels[records], clusters[records] - 1, k),
        medians=_medians(learned),
        histograms={name: _histogram(learned, name) for name in learned.clustering.all_sets},
        flows=crossed(clusters[shifts.before] - 1, clusters[shifts.began] - 1, (k, k)),
        stacked=_stacked(hourly, clusters, stacked),
        kmeans=compare_with_kmeans(learned, settings.seed),
        stability=stability(learned, patient[hourly.stay], settings.seed),
    )


def _medians(learned: Learned) -> np.ndarray:
    records = learned.records[:: len(learned.records) // _MOST_RECORDS_FOR_A_MEDIAN + 1]
    values = pd.DataFrame({name: learned.values[name][records] for name in learned.clustering.sets})
    medians = values.groupby(learned.clusters[records]).median()
    return medians.reindex(range(1, learned.clustering.k + 1)).to_numpy("float64")


def _histogram(learned: Learned, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Somewhat past the sets' range; the end bins also hold what lies beyond."""
    sets, values = learned.clustering.all_sets[name], learned.values[name][learned.records]
    values = values[~np.isnan(values)]
    margin = (sets.high - sets.low) / 4
    low, high = max(sets.low - margin, values.min()), min(sets.high + margin, values.max())
    edges = np.linspace(low, max(high, low + margin), _BINS + 1)
    # Bins that do not fit the steps in which a value is charted would draw a comb.
    for step in (1, 0.1, 0.01):
        if np.mean(np.isclose(values[:5000] / step, np.round(values[:5000] / step))) > 0.8:
            width = step * max(1, round((high - low) / _BINS / step))
            edges = np.arange((np.floor(low / step) - 0.5) * step, high + width, width)
            break
    return np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0], edges


def _stacked(hourly: Hourly, clusters: np.ndarray, stays: np.ndarray) -> np.ndarray:
    first, last = hourly.first_rows[stays, None], hourly.last_rows[stays, None]
    rows = first + np.arange(min(STACKED_HOURS, (last - first).max() + 1))
    return np.where(rows <= last, clusters[np.minimum(rows, last)], -1).astype("int8")


def _example(
    hourly: Hourly, monitoring: Learned, therapy: Learned | None, settings: Settings
) -> int:
    stays = len(hourly.cohort)
    began = find_shifts(hourly.stay, monitoring.clusters, settings.lasting_hours).began
    shifted = np.bincount(hourly.stay[began], minlength=stays) >= 2
    treated = (
        np.bincount(hourly.stay, therapy.clusters != NO_CLUSTER, stays) >= 72 if therapy else 0
    )
    readable = hourly.hour[hourly.last_rows] <= 8 * 24
    return int(np.argmax(2 * treated + 1 * shifted + readable))
