"""The paper's five tables, for this cohort."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...scores.hourly import Hourly
from ...wording import counted
from .association import PERMUTATIONS, chi_square, crossed, p_between_groups, p_between_sequences
from .kinds import NO_CLUSTER, Kind
from .learning import Learned
from .modes import level_counts
from .parameters import ANY_DRUG


@dataclass(frozen=True, eq=False)
class PaperTable:
    number: int
    title: str
    frame: pd.DataFrame
    """Its first column names the rows. Columns of floats are shares, except in Table 3."""
    chi_square: float = np.nan
    p_value: float = np.nan
    """From permuting patients. Tables 1 and 2 have none: the clusters are made from the levels."""
    permutations: int = PERMUTATIONS


def paper_tables(
    hourly: Hourly, monitoring: Learned, therapy: Learned | None, seed: int
) -> tuple[PaperTable, ...]:
    """Without therapy there are only Tables 2 and 3."""
    tables = [_sets_by_cluster(2, monitoring), _limits(monitoring, therapy)]
    if therapy is not None:
        tables.insert(0, _sets_by_cluster(1, therapy))
        both = np.flatnonzero(
            (therapy.clusters != NO_CLUSTER) & (monitoring.clusters != NO_CLUSTER)
        )
        if len(both):
            generator = np.random.default_rng(seed)
            tables.append(_therapy_by_monitoring(hourly, monitoring, therapy, both, generator))
            tables += _stays_by_therapy_clusters(hourly, monitoring, therapy, both, generator)
    return tuple(tables)


def _sets_by_cluster(number: int, learned: Learned) -> PaperTable:
    clustering, kind = learned.clustering, learned.clustering.kind
    words = kind.level_words
    counts = level_counts(learned.patterns, clustering.assign(learned.patterns) - 1, clustering.k)
    levels = counts.sum(axis=1)[:, 1:]
    shares = levels / np.maximum(levels.sum(axis=1, keepdims=True), 1)
    columns = {
        "Cluster": clustering.codes,
        "Patterns": counts[:, 0].sum(axis=1),
        "Levels present": levels.sum(axis=1),
        **{word.capitalize(): share for word, share in zip(words[1:], shares.T, strict=True)},
    }
    return PaperTable(
        number, f"Fuzzy sets by {kind} cluster", pd.DataFrame(columns), chi_square(levels)
    )


def _limits(monitoring: Learned, therapy: Learned | None) -> PaperTable:
    rows = []
    for learned in filter(None, (therapy, monitoring)):
        for name, sets in learned.clustering.all_sets.items():
            values = learned.values[name][learned.records]
            values = values[~np.isnan(values)].astype("float64")
            limits = {
                f"F{level} {end}": limit
                for level, pair in enumerate(sets.limits, start=1)
                for end, limit in zip(("from", "to"), pair, strict=True)
            }
            rows.append(
                {
                    "Parameter": learned.clustering.label(name),
                    "variable": None if learned is therapy else name,
                    "n": len(values),
                    "Mean": values.mean(),
                    "SD": values.std(),
                    "Range from": sets.low,
                    "Range to": sets.high,
                    **limits,
                }
            )
    return PaperTable(3, "Limits of the fuzzy sets", pd.DataFrame(rows))


def _therapy_by_monitoring(
    hourly: Hourly,
    monitoring: Learned,
    therapy: Learned,
    both: np.ndarray,
    generator: np.random.Generator,
) -> PaperTable:
    first, second = therapy.clusters[both] - 1, monitoring.clusters[both] - 1
    hours = crossed(first, second, (therapy.clustering.k, monitoring.clustering.k))
    frame = pd.DataFrame(hours / hours.sum(), columns=monitoring.clustering.codes)
    frame.insert(0, "Cluster", therapy.clustering.codes)
    patient = pd.factorize(hourly.cohort.stays.patient_id, sort=True)[0][hourly.stay[both]]
    p_value = p_between_sequences(first, second, patient, generator)
    title = f"Therapy by monitoring cluster, as shares of {len(both):,} hours with both"
    return PaperTable(4, title, frame, chi_square(hours), p_value)


def _stays_by_therapy_clusters(
    hourly: Hourly,
    monitoring: Learned,
    therapy: Learned,
    both: np.ndarray,
    generator: np.random.Generator,
) -> list[PaperTable]:
    stays, stay = np.unique(hourly.stay[both], return_inverse=True)
    overall = therapy.levels[both, list(therapy.clustering.sets).index(ANY_DRUG)]
    parts = {
        "Therapy cluster": (therapy.clusters[both], therapy.clustering.codes),
        "Monitoring cluster": (monitoring.clusters[both], monitoring.clustering.codes),
        "Days of therapy": (overall, list(Kind.THERAPY.level_words[1:])),
    }
    hours = {
        name: crossed(stay, level - 1, (len(stays), len(rows)))
        for name, (level, rows) in parts.items()
    }
    visited, group = np.unique((hours["Therapy cluster"] > 0).sum(axis=1), return_inverse=True)
    headers = [counted(count, "cluster") for count in visited.tolist()]
    sizes = pd.DataFrame([np.bincount(group), np.bincount(group[stay])], columns=headers)
    sizes.insert(0, "Count", ["Stays", "Hours"])
    tables = [PaperTable(5, "Stays by their number of therapy clusters", sizes)]
    patient = hourly.cohort.stays.patient_id.to_numpy()[stays]
    for name, counts in hours.items():
        table = counts.T @ np.eye(len(visited))[group]
        frame = pd.DataFrame(table / table.sum(axis=0), columns=headers)
        frame.insert(0, name, parts[name][1])
        p_value = p_between_groups(counts, group, patient, generator)
        tables.append(
            PaperTable(
                5, f"{name}, as shares of those stays' hours", frame, chi_square(table), p_value
            )
        )
    return tables
