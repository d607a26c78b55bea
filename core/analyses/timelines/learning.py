"""The limits, modes and names of both sets, from a cohort's hours."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.case_mix import FEWEST_PATIENTS
from ...features.own import OwnFeatures, own_features
from ...progress import Progress, part_of, quiet
from ...scores.hourly import Hourly
from ...scores.treatment import comfort_care
from ...wording import counted, percent
from .bedside_names import with_supports
from .clustering import Clustering, cluster, levels_of
from .fuzzy import FuzzySets
from .kinds import Kind
from .modes import distinct
from .naming import named_monitoring, named_therapy
from .parameters import ANY_DRUG, Values, group_of, label_of, monitoring_values, therapy_values
from .settings import Settings

LEAST_SHARE_OF_HOURS = 0.01
SEPSIS_LABS = ("platelets", "wbc", "bilirubin", "creatinine")
"""The paper clusters the bedside: vitals, gases and fluids. We add the labs of SOFA and SIRS."""
FEW_PARAMETERS = 16
"""A cohort with no more than this is clustered on all of them."""
_SMALLEST_COHORT_TO_MERGE = 40
"""Patients. With fewer, a cluster of under ten may well be one of the main states."""
_LEAST_RANGE_DAYS = 4  # so that days 1 to 5 can each have a level of their own


@dataclass(frozen=True, eq=False)
class Learned:
    """One set's clustering, with the records that it came from."""

    clustering: Clustering
    values: Values
    levels: np.ndarray
    clusters: np.ndarray
    """These three have an entry for each hour of the cohort."""
    records: np.ndarray
    """The rows learned from: hours of monitoring, or one hour for each day of therapy."""
    patterns: np.ndarray
    notes: tuple[str, ...]


def learn_monitoring(
    hourly: Hourly, settings: Settings, allowed: np.ndarray, progress: Progress = quiet
) -> Learned:
    """`allowed` marks the hours that may be learned from."""
    progress(0, "Reading the hours")
    own = own_features(hourly.cohort, settings.own_variables, facts=False)
    values = monitoring_values(hourly, own)
    sets, notes = _monitoring_sets(values, allowed, own)
    if not sets:
        raise MissingDataError(
            " ".join(["No parameter is measured often enough to cluster.", *notes])
        )
    others = {}
    if sum(group_of(name) != "own" for name in sets) > FEW_PARAMETERS and not settings.all_labs:
        labs = [name for name in sets if group_of(name) == "lab"]
        others = {name: sets.pop(name) for name in labs if name not in SEPSIS_LABS}
    levels = levels_of(sets, values, len(hourly))
    records = np.flatnonzero(allowed & levels.any(axis=1))
    progress = part_of(progress, 0.2, 1)
    learned = _learn(
        Kind.MONITORING, hourly, allowed, sets, values, levels, records, settings, progress
    )
    supported = with_supports(values, hourly)
    clustering = replace(learned.clustering, own=tuple(one for one in own if one.name in sets))
    named = named_monitoring(clustering, supported, learned.levels, learned.clusters, records)
    return replace(
        learned, clustering=replace(named, other_sets=others), notes=(*notes, *learned.notes)
    )


def learn_therapy(
    hourly: Hourly, settings: Settings, allowed: np.ndarray, progress: Progress = quiet
) -> Learned | None:
    values = therapy_values(hourly)
    if not values:
        return None
    treated = np.flatnonzero(allowed & ~np.isnan(values[ANY_DRUG]) & ~comfort_care(hourly))
    if not len(treated):
        return None
    stay, day = hourly.stay[treated], values[ANY_DRUG][treated]
    # A day of therapy is recorded at its last hour.
    records = treated[(np.diff(stay, append=-1) != 0) | (np.diff(day, append=0) != 0)]
    sets = {}
    for name, days in values.items():
        if len(given := _present(days[records])):
            found = FuzzySets.over(given)
            sets[name] = replace(found, high=max(found.high, found.low + _LEAST_RANGE_DAYS))
    levels = levels_of(sets, values, len(hourly))
    learned = _learn(
        Kind.THERAPY, hourly, allowed, sets, values, levels, records, settings, progress
    )
    named = named_therapy(learned.clustering, values, learned.clusters, records)
    return replace(learned, clustering=named)


def _learn(
    kind: Kind,
    hourly: Hourly,
    allowed: np.ndarray,
    sets: dict[str, FuzzySets],
    values: Values,
    levels: np.ndarray,
    records: np.ndarray,
    settings: Settings,
    progress: Progress,
) -> Learned:
    patterns, _ = distinct(levels[records])
    k = settings.therapy_clusters if kind is Kind.THERAPY else settings.monitoring_clusters
    clustering = cluster(kind, sets, patterns, levels[records], k, settings.seed, progress)
    notes = _too_few(kind, len(patterns), k)
    patient = pd.factorize(hourly.cohort.stays.patient_id)[0][hourly.stay]
    clustering = _with_round_limits(clustering, values, records, patient[records])
    if clustering.sets != sets:
        levels = levels_of(clustering.sets, values, len(hourly))
        patterns, _ = distinct(levels[records])
    clusters = clustering.assign(levels)
    rare = _rare_clusters(clusters[records], patient[records], clustering.k)
    large = len(pd.unique(patient[allowed])) >= _SMALLEST_COHORT_TO_MERGE
    if large and k is None and 0 < len(rare) < clustering.k:
        clustering = clustering.without(rare)
        clusters, few = clustering.assign(levels), counted(len(rare), f"{kind} cluster")
        notes.append(f"Merged into the nearest, with under {FEWEST_PATIENTS} patients: {few}.")
    else:
        clustering = replace(clustering, rare=rare)
    return Learned(clustering, values, levels, clusters, records, patterns, tuple(notes))


def _with_round_limits(
    clustering: Clustering, values: Values, records: np.ndarray, patient: np.ndarray
) -> Clustering:
    """A centile is some patient's own value, and an extreme one if under ten patients reach it."""
    sets = dict(clustering.sets)
    for name in clustering.telling:
        column, own = values[name][records], sets[name]
        reach = (len(pd.unique(patient[end])) for end in (column <= own.low, column >= own.high))
        sets[name] = own.rounded(*(patients < FEWEST_PATIENTS for patients in reach))
    return replace(clustering, sets=sets)


def _rare_clusters(clusters: np.ndarray, patient: np.ndarray, k: int) -> tuple[int, ...]:
    patients = pd.Series(patient).groupby(clusters).nunique()
    return tuple(at for at in range(1, k + 1) if patients.get(at, 0) < FEWEST_PATIENTS)


def _monitoring_sets(
    values: Values, allowed: np.ndarray, own: OwnFeatures
) -> tuple[dict[str, FuzzySets], list[str]]:
    sets, constant, rare, widened = {}, {}, [], []
    shifts = {one.name: one.log_shift for one in own}
    for name, column in values.items():
        present = _present(column[allowed])
        if len(present) < max(1, LEAST_SHARE_OF_HOURS * allowed.sum()):
            rare.append(name)
        elif _flat(whole := FuzzySets(present.min(), present.max())):
            constant[name] = FuzzySets(whole.low - 1, whole.low + 1)
        elif _flat(central := FuzzySets.over(present)):
            sets[name] = whole
            widened.append(name)
        else:
            sets[name] = replace(central, log_shift=shifts.get(name))
    reasons = {
        f"Left out, as present in under {percent(LEAST_SHARE_OF_HOURS)} of hours": rare,
        "Left out, as constant" if sets else "Constant, so always medium": list(constant),
        "Sets span the whole range, as 95% of values are the same": widened,
    }
    notes = [
        f"{reason}: {', '.join(label_of(name, own) for name in names)}."
        for reason, names in reasons.items()
        if names
    ]
    return sets or constant, notes


def _present(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _flat(sets: FuzzySets) -> bool:
    return bool(np.isclose(sets.low, sets.high, rtol=1e-6))


def _too_few(kind: Kind, patterns: int, asked: int | None) -> list[str]:
    if patterns == 1:
        return [f"There is only one distinct {kind} pattern, so there is one cluster."]
    if asked and patterns < asked:
        return [
            f"There are only {patterns} distinct {kind} patterns, so there are {patterns} "
            f"clusters instead of {asked}."
        ]
    return []
