"""The comparison's one test, and the sentence that it supports."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....errors import MissingDataError
from ....stats.estimate import Estimate, proportion
from ....stats.verdict import p_text
from ....wording import counted, percent
from .design import FEWEST_PATIENTS, Design
from .follow_up import FollowUp, win_probability

ALPHA = 0.05


@dataclass(frozen=True)
class Outcome:
    win_probability: Estimate
    """How often a patient of the second group fared better than one of the first."""
    p_value: float
    better: int | None
    """The group that fared better, when the test and the interval both say so."""
    deaths: tuple[Estimate, Estimate]
    more_deaths: int | None
    """The group with clearly more deaths, if there is one."""
    days: int


def outcome(follow_up: FollowUp, group: np.ndarray, weights: np.ndarray) -> Outcome:
    from scipy.stats import fisher_exact, mannwhitneyu

    ranking = follow_up.ranking()
    first, second = (ranking[(group == number) & ~np.isnan(ranking)] for number in (0, 1))
    if min(len(first), len(second)) < FEWEST_PATIENTS:
        raise MissingDataError(
            f"Each group needs {FEWEST_PATIENTS} patients with enough measured for a distance, and "
            f"these have {len(first)} and {len(second)}."
        )
    chance = win_probability(ranking, group, weights)
    p_value = float(np.nan_to_num(mannwhitneyu(first, second).pvalue, nan=1))
    clear = p_value < ALPHA and not chance.low <= 0.5 <= chance.high
    counts = np.array([np.bincount(follow_up.dead[group == n, -1], minlength=2) for n in (0, 1)])
    one, other = (proportion(dead, alive + dead) for alive, dead in counts)
    unequal = fisher_exact(counts).pvalue < ALPHA
    return Outcome(
        win_probability=chance,
        p_value=p_value,
        better=int(chance.value > 0.5) if clear else None,
        deaths=(one, other),
        more_deaths=int(other.value > one.value) if unequal else None,
        days=int(follow_up.days[-1]),
    )


def verdict(found: Outcome, design: Design) -> str:
    names = [f"“{group.name}”" for group in design.groups]
    ahead = 1 if found.better is None else found.better
    chance = found.win_probability
    value, low, high = chance.value, chance.low, chance.high
    if ahead == 0:
        value, low, high = 1 - value, 1 - high, 1 - low
    span = f"over {counted(found.days, 'day')}"
    if found.better is None:
        claim = f"The data show no clear difference between {names[0]} and {names[1]} {span}"
    else:
        claim = f"Patients in {names[ahead]} fared better than those in {names[1 - ahead]} {span}"
    sentence = (
        f"{claim}: with death ranked worst, {names[ahead]} is ahead in {percent(value)} of "
        f"pairs of patients (95% CI {percent(low)} to {percent(high)}, {p_text(found.p_value)})"
    )
    if found.more_deaths is not None and found.better != 1 - found.more_deaths:
        sentence += f", yet clearly more died in {names[found.more_deaths]}"
    if not design.groups_randomised:
        sentence += "; the groups were not randomised, so any difference may have other causes"
    return f"{sentence}."
