"""How much of the time each group's drug levels were in their target."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....features.batches import stay_batches
from ....progress import Progress, quiet
from ....records import ADMISSION, Stays
from ....scores.hourly import final
from ....scores.readings import HOUR
from ....stats.estimate import Estimate
from ..monitoring import MonitoredDrug, target_places, target_rule, time_in_target
from ..settings import Settings
from .exits import quartiles_by_day
from .follow_up import percentile_interval


@dataclass(frozen=True, eq=False)
class DrugTarget:
    drug: str
    rule: str
    time_inside: tuple[Estimate, Estimate]
    """The mean over patients of their share of time in the target."""
    levels: pd.DataFrame
    """A row a group: levels, and how many were below, inside, above, unclear and with no_target."""
    by_day: pd.DataFrame
    """group, day, n, median, low, high: quartiles of the level over the middle of its target."""
    margin: float
    """How far the target reaches either side of its middle, as a share."""


def drug_targets(
    cohort: Stays,
    drugs: Collection[str],
    group: np.ndarray,
    weights: np.ndarray,
    settings: Settings,
    days: int,
    progress: Progress = quiet,
) -> tuple[DrugTarget, ...]:
    levels, done = {name: list[pd.DataFrame]() for name in sorted(drugs)}, 0
    for part in stay_batches(cohort) if drugs else ():
        progress(done / len(cohort), "Reading the drug levels")
        for name, found in levels.items():
            found.append(_levels(MonitoredDrug(name, part, settings), days))
        done += len(part)
    return tuple(
        _target(name, settings, pd.concat(found, ignore_index=True), cohort, group, weights)
        for name, found in levels.items()
    )


def _levels(drug: MonitoredDrug, days: int) -> pd.DataFrame:
    cohort, levels = drug.cohort, drug.levels()
    levels = levels[levels.hour <= 24 * days]
    if cohort.anchor != ADMISSION:  # a level from before randomisation says nothing of an arm
        hourly = final(cohort)
        began = pd.Series(hourly.began / HOUR - hourly.origin, cohort.stays.stay_id)
        levels = levels[levels.hour >= began[levels.stay_id].to_numpy()]
    return levels


def _target(
    drug: str,
    settings: Settings,
    levels: pd.DataFrame,
    cohort: Stays,
    group: np.ndarray,
    weights: np.ndarray,
) -> DrugTarget:
    hours = time_in_target(levels).reindex(cohort.stays.stay_id)
    share = (hours.inside / hours.watched).to_numpy(float)

    def mean(number: int) -> Estimate:
        watched = (group == number) & np.isfinite(share)
        drawn = weights[:, watched].sum(axis=1)
        means = weights[:, watched] @ share[watched] / np.where(drawn > 0, drawn, np.nan)
        return percentile_interval(means, int(watched.sum()))

    found = target_places(levels)
    places = {"levels": levels.level.notna().to_numpy()} | {
        place: found == place for place in ("below", "inside", "above", "unclear", "no_target")
    }
    owner = group[pd.Index(cohort.stays.stay_id).get_indexer(levels.stay_id)]
    counts = pd.DataFrame(places).groupby(owner).sum().reindex([0, 1], fill_value=0)
    middle = (levels.low + levels.high) / 2
    by_day = quartiles_by_day(
        (levels.level / middle).to_numpy(), levels.hour.to_numpy() / 24, owner
    )
    margin = float((levels.high / middle).max() - 1)
    return DrugTarget(drug, target_rule(drug, settings), (mean(0), mean(1)), counts, by_day, margin)
