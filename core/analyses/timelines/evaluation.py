"""Whether the clusters describe patients they have not seen, and what they say of outcome."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...outcomes import counted_deaths, recorded_places
from ...progress import Progress, part_of
from ...records import Cohort
from ...scores.hourly import Hourly, as_known
from ...stats.estimate import of_means
from ...stats.splits import each_fold, still_in_unit, subgroups
from ...stats.verdict import Verdict, verdict_against
from ...wording import percent
from ..evidence import Evaluation, HeldOutFigure, Training, auroc_figures
from ..risk_claims import rows_at, sofa_at
from .death_rates import OUTCOME_HOUR, death_rates
from .fitting import RULE
from .kinds import NO_CLUSTER, Kind
from .learning import Learned, learn_monitoring, learn_therapy
from .modes import level_counts
from .settings import Settings
from .shifts import find_shifts

FOLDS = 3
"""Fewer than usual, since each fold runs the whole elbow twice."""
_COMMONEST = "Each column's commonest level"
_RATIOS = {
    "monitoring_match": ("Monitoring levels that match the cluster's mode", _COMMONEST),
    "therapy_match": ("Therapy levels that match the cluster's mode", _COMMONEST),
    "shifts_a_day": ("Marked shifts a day", "Every change of cluster"),
}
"""By key, the name of each figure that is a ratio of two sums over stays, and its baseline's."""
_LIMITS = (
    "Clusters describe; they are not a risk score, and they have no order of severity.",
    "A cluster can reflect what a unit measures as much as how the patient is.",
    "The fuzzy words are relative to this cohort, so medium need not be normal.",
)


@dataclass(frozen=True)
class Details:
    monitoring_clusters: tuple[int, ...]
    """The number of clusters in each fold."""


def evaluate(data: Cohort, settings: Settings, progress: Progress) -> Evaluation[Details]:
    stays = data.stays
    if stays.patient_id.nunique() < FOLDS:
        raise MissingDataError(f"Holding patients out needs at least {FOLDS} of them.")
    hourly, tallies, sizes = as_known(replace(data)), [], []
    for fold in each_fold(stays.patient_id, settings.seed, part_of(progress, 0, 0.75), FOLDS):
        allowed = fold.train[hourly.stay]
        monitoring = learn_monitoring(hourly, settings, allowed, fold.progress)
        therapy = learn_therapy(hourly, settings, allowed)
        tally = {
            **_sums("monitoring_match", _matches(hourly, monitoring)),
            **_sums("therapy_match", _matches(hourly, therapy)),
            **_sums("shifts_a_day", _changes(hourly, monitoring, settings)),
            "risk": _risk_by_cluster(hourly, monitoring, fold.train),
        }
        tallies.append(pd.DataFrame(tally)[fold.test])
        sizes.append(monitoring.clustering.k)
    progress(0.75, "Resampling patients")
    by_stay = pd.concat(tallies).sort_index()
    by_stay = by_stay.assign(
        patient=stays.patient_id, death=counted_deaths(stays).died, sofa=_sofa_then(hourly)
    )
    figures = tuple(_figures(by_stay, subgroups(stays), counted_deaths(stays).where))
    method = f"{FOLDS} folds of patients; limits, elbow and modes were fitted anew within each."
    training = Training.on(data, RULE)
    verdict, standing = _verdict(figures)
    return Evaluation(verdict, method, training, figures, _LIMITS, Details(tuple(sizes)), standing)


def _sums(key: str, columns: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    return dict(zip((f"{key} of", f"{key} model", f"{key} baseline"), columns, strict=True))


def _matches(hourly: Hourly, learned: Learned | None) -> np.ndarray:
    """For each stay: its levels, and how many the cluster's mode and the commonest pattern get."""
    counts = np.zeros((3, len(hourly.cohort)))
    if learned is not None:
        rows = np.flatnonzero(learned.clusters != NO_CLUSTER)
        levels, fitted = learned.levels[rows], learned.levels[learned.records]
        commonest = level_counts(fitted, np.zeros(len(fitted), "int8"), 1)[0].argmax(axis=1)
        # Nearly every drug is absent on any one day, which any guess would get right.
        asked = (levels > 0) | (learned.clustering.kind is Kind.MONITORING)
        own = learned.clustering.modes[learned.clusters[rows] - 1]
        for at, right in enumerate((asked, asked & (levels == own), asked & (levels == commonest))):
            counts[at] = np.bincount(hourly.stay[rows], right.sum(axis=1), counts.shape[1])
    return counts


def _changes(hourly: Hourly, monitoring: Learned, settings: Settings) -> list[np.ndarray]:
    """For each stay: its days, its lasting shifts, and all its changes of cluster."""

    def by_stay(lasting_hours: int) -> np.ndarray:
        began = find_shifts(hourly.stay, monitoring.clusters, lasting_hours).began
        return np.bincount(hourly.stay[began], minlength=len(hourly.cohort))

    return [np.bincount(hourly.stay) / 24, by_stay(settings.lasting_hours), by_stay(1)]


def _risk_by_cluster(hourly: Hourly, monitoring: Learned, fitted: np.ndarray) -> np.ndarray:
    """The death rate of the fitted stays in the same cluster, less their overall rate."""
    rates, overall = death_rates(hourly, monitoring, fitted)
    risk = rates[monitoring.clusters[rows_at(hourly, OUTCOME_HOUR)]] if len(rates) else np.nan
    return np.where(still_in_unit(hourly.cohort, OUTCOME_HOUR), risk - overall, np.nan)


def _sofa_then(hourly: Hourly) -> np.ndarray:
    if not recorded_places(hourly.cohort.stays):
        return np.full(len(hourly.cohort), np.nan)
    return sofa_at(hourly.cohort, OUTCOME_HOUR)


def _figures(
    stays: pd.DataFrame, groups: dict[str, np.ndarray], outcome: str
) -> Iterator[HeldOutFigure]:
    for key, (name, baseline_name) in _RATIOS.items():
        for group, members in groups.items():
            if len(some := stays[members & (stays[f"{key} of"] > 0)]):
                model, baseline = (
                    of_means(np.divide, some.patient, some[f"{key} {whose}"], some[f"{key} of"])
                    for whose in ("model", "baseline")
                )
                yield HeldOutFigure(name, model, baseline_name, baseline, group, key=key)
    known = stays[["risk", "death", "sofa"]].notna().all(axis=1).to_numpy()
    yield from auroc_figures(
        f"AUROC for death {outcome}, by the cluster at hour {OUTCOME_HOUR}",
        f"SOFA at hour {OUTCOME_HOUR}",
        (stays.death, stays.risk, stays.sofa, stays.patient),
        {group: members & known for group, members in groups.items()},
        key="death_auroc",
    )


def _verdict(figures: tuple[HeldOutFigure, ...]) -> tuple[str, Verdict | None]:
    overall = {figure.key: figure for figure in figures if figure.group == "all"}
    if (match := overall.get("monitoring_match")) is None:
        return "The patients held out had none of the parameters that the others had.", None
    standing = verdict_against(match.model, match.baseline)
    verdict = (
        f"In patients held out, the cluster's mode matches {percent(match.model.value)} of an "
        f"hour's levels, which is {standing} one pattern for all "
        f"({percent(match.baseline.value)})"
    )
    if death := overall.get("death_auroc"):
        verdict += (
            f"; as a guide to death it is {verdict_against(death.model, death.baseline)} SOFA"
        )
    return f"{verdict}.", standing
