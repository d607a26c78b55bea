"""The whole comparison of two groups."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....features.batches import stay_batches
from ....features.own import OwnFeatures, hindsight_notes
from ....outcomes import counted_deaths, days_from_anchor
from ....progress import Progress, part_of, quiet
from ....records import Cohort, Stays
from ....scores.hourly import final
from ....scores.sofa import sofa
from ...evidence import Training
from ..features import DEFAULT_FEATURES, feature
from ..fitting import fit_on_sample
from ..model import Model
from ..monitoring import measured_drugs
from ..pathogens import CULTURES, organisms
from ..prediction import place, without_treatment
from ..settings import Settings
from .balance import Balance, balance
from .design import Design, facts_used
from .drugs import Drugs
from .exits import Exits, LastSofa, exits, last_sofa
from .follow_up import FollowUp, bootstrap_weights, by_day, day_ends, win_probability_by_day
from .outcome import Outcome, outcome, verdict
from .own_courses import Course, courses, findings
from .targets import DrugTarget, drug_targets

TRAJECTORIES = 8


@dataclass(frozen=True, eq=False)
class Comparison:
    """Wherever a table has a `group`, it is 0 or 1: a position in `design.groups`."""

    verdict: str
    design: Design
    sizes: tuple[int, int]
    training: Training
    features: tuple[str, ...]
    own: OwnFeatures
    healthy_edge: float
    outcome: Outcome
    by_day: pd.DataFrame
    win_probability_by_day: pd.DataFrame
    trajectories: pd.DataFrame
    """stay_id, group, hour, distance, died: a random few of each group."""
    balance: Balance
    left_alive: Exits
    died: Exits
    last_sofa: LastSofa
    targets: tuple[DrugTarget, ...]
    courses: tuple[Course, ...]
    limits: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Read:
    """What is kept of the groups' records, which are read a batch at a time."""

    day_ends: pd.DataFrame
    drawn: pd.DataFrame
    """Every hour of the few whose trajectories are shown."""
    final_sofa: np.ndarray
    measured: set[str]
    """The drugs with levels."""
    sparse: Cohort
    """Every stay, with only its cultures and the study's own variables."""


def map_settings(settings: Settings) -> Settings:
    """The map for a comparison: one shared reference, and nothing that a treatment sets."""
    features = tuple(name for name in settings.features if not feature(name).treatment)
    if len(features) + len(settings.own_features) < 2:
        return map_settings(replace(settings, features=DEFAULT_FEATURES))
    reference = "sofa_1" if settings.reference == "own" else settings.reference
    return replace(settings, features=features, reference=reference)


def compare(
    data: Stays,
    design: Design,
    settings: Settings | None = None,
    progress: Progress = quiet,
    drugs: Drugs | None = None,
) -> Comparison:
    """Compare two groups by their distances, with death ranked worst.

    Parameters
    ----------
    data
        The whole cohort, on which the map is fitted blind to the groups. However large it is,
        every patient of both groups is placed and ranked.
    design
        Who is in each group, and for how many days.
    settings
        Of the map. Its treatments are left out, and its reference is shared.
    progress
        Called with the share done and the present step.
    drugs
        From `drugs_in`, which spares a pass over the events where antibiotics define a group.

    Returns
    -------
    The one test as `outcome` and `verdict`, and tables that describe the groups.

    Examples
    --------
    >>> print(compare(trial, Design.of_arms(trial)).verdict)
    """
    progress(0, "Finding the groups")
    members = design.assign(data, drugs)
    cohort, group = data.among(members.index), members.to_numpy()
    progress(0.02, "Fitting the map without treatments")
    model = fit_on_sample(data, map_settings(settings or Settings()))
    shuffled = members.sample(frac=1, random_state=design.seed)
    drawn = shuffled.groupby(shuffled).head(TRAJECTORIES)
    read = _read(model, cohort, drawn.index, design.days, part_of(progress, 0.08, 0.65))
    follow_up = FollowUp.of(cohort, read.day_ends, design.days)
    progress(0.65, "Resampling patients")
    weights = bootstrap_weights(group, design.seed)
    found = outcome(follow_up, group, weights)
    followed = courses(read.sparse, group, weights, design, found.days)
    first_distance, grown = follow_up.distance[:, 0], organisms(read.sparse)
    balancing, targeting = part_of(progress, 0.7, 0.9), part_of(progress, 0.9, 1)
    return Comparison(
        verdict=verdict(found, design) + findings(followed, design),
        design=design,
        sizes=(int((group == 0).sum()), int((group == 1).sum())),
        training=model.training,
        features=model.features,
        own=model.own,
        healthy_edge=model.healthy_edge,
        outcome=found,
        by_day=by_day(follow_up, group, weights),
        win_probability_by_day=win_probability_by_day(follow_up, group, weights),
        trajectories=_trajectories(read.drawn, members, follow_up),
        balance=balance(model, cohort, group, first_distance, grown, design.seed, balancing),
        left_alive=exits(follow_up.left_on, group, found.days),
        died=exits(follow_up.died_on, group, found.days),
        last_sofa=last_sofa(read.final_sofa, follow_up.left_on, group, found.days),
        targets=drug_targets(
            cohort, read.measured, group, weights, model.settings, found.days, targeting
        ),
        courses=followed,
        limits=(*_limits(cohort, follow_up, design), *_own_limits(cohort, model.own, design)),
    )


def _read(model: Model, cohort: Stays, drawn: pd.Index, days: int, progress: Progress) -> _Read:
    ends, shown, final_sofa, sparse, measured, done = [], [], [], [], set[str](), 0
    for part in stay_batches(cohort):
        progress(done / len(cohort), "Placing each patient")
        placed = without_treatment(place(model, part))[["stay_id", "hour", "distance"]]
        ends.append(day_ends(placed, days))
        shown.append(placed[placed.stay_id.isin(drawn)])
        final_sofa.append(sofa(final(part)).sofa.to_numpy()[final(part).last_rows])
        measured.update(measured_drugs(part))
        kept = part.events.variable.isin([*CULTURES, *cohort.own.variables])
        sparse.append(replace(part, events=part.events[kept].reset_index(drop=True)))
        done += len(part)
    return _Read(
        pd.concat(ends, ignore_index=True),
        pd.concat(shown, ignore_index=True),
        np.concatenate(final_sofa),
        measured,
        Cohort.joined(sparse),
    )


def _trajectories(placed: pd.DataFrame, members: pd.Series, follow_up: FollowUp) -> pd.DataFrame:
    patients = members.to_frame().assign(died=follow_up.dead[:, -1])
    shown = placed[placed.hour <= 24 * follow_up.days[-1]]
    return shown.dropna().join(patients, on="stay_id").reset_index(drop=True)


def _own_limits(cohort: Stays, own: OwnFeatures, design: Design) -> list[str]:
    facts = [*facts_used(cohort, design), *(one.label for one in own if one.kind != "variable")]
    limits = hindsight_notes(dict.fromkeys(facts))
    if variables := ", ".join(one.label for one in own if one.kind == "variable"):
        limits.append(f"Taken as the patient's state, and not as a treatment: {variables}.")
    return limits


def _limits(cohort: Stays, follow_up: FollowUp, design: Design) -> tuple[str, ...]:
    stays, days = days_from_anchor(cohort), follow_up.days[-1]
    unranked = int(np.isnan(follow_up.ranking()).sum())
    ended = follow_up.dead[:, -1] | follow_up.left[:, -1]
    lost = int((np.isnan(follow_up.distance[:, -1]) & ~ended).sum())
    unfollowed = int((follow_up.left[:, -1] & ~(stays.followed_days >= days)).sum())
    deaths = counted_deaths(stays)
    undated = int(((deaths.died == 1) & np.isinf(follow_up.died_on)).sum())
    applies = {
        "Each patient counts once, by their first stay there. "
        f"Days run from {cohort.anchor}.": True,
        "The ranking of patients is the one test. The rest describes, and its p-values are not "
        "corrected for their number.": True,
        f"The records reach only day {days} of the {design.days} asked for.": days < design.days,
        "The cohort records no outcomes, so no one could be ranked as dead.": (
            stays.outcome.isna().all() and np.isinf(follow_up.died_on).all()
        ),
        f"Survivors who never had a distance are not ranked: {unranked:,}.": unranked,
        f"Patients with neither an outcome nor a distance on day {days} keep their last "
        f"distance: {lost:,}.": lost,
        f"Patients who left alive and were not followed to day {days} count as alive: "
        f"{unfollowed:,}.": unfollowed,
        f"Deaths {deaths.where} with no date are not counted: {undated:,}.": undated,
    }
    return tuple(limit for limit, holds in applies.items() if holds)
