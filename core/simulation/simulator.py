"""From a seed to a cohort and its ground truth."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import AtlasError
from ..records import TIME, Cohort
from . import orders
from .clinicians import REVIEW_HOURS
from .course import History, Unit
from .observations import Observer
from .outcomes import admission_table, outcome_columns
from .pathogens import regimen_of
from .patients import admit
from .scenario import AntibioticRule, Scenario, Trial
from .sheet import Clock, Sheet
from .truth import Truth

MOST_STAYS = 50_000


@dataclass(frozen=True, eq=False)
class Simulation:
    cohort: Cohort
    truth: Truth


def simulate(
    stays: int = 2000,
    seed: int = 0,
    *,
    antibiotic_effect: float = 1.0,
    dose_effect: float = 1.0,
    trial: Trial | None = None,
    antibiotic_rule: AntibioticRule | None = None,
    rule_picks_only: bool = False,
) -> Simulation:
    """Whole ICU stays. The same `stays` and `seed` admit the same patients under any effect."""
    scenario = Scenario(antibiotic_effect, dose_effect, trial, antibiotic_rule, rule_picks_only)
    return _run(stays, np.random.default_rng(seed), scenario, first_id=1)


def simulated_batches(stays: int, seed: int = 0, batch: int = 5000) -> Iterator[Cohort]:
    """A cohort of any size in parts with distinct stay ids, in the memory of one part."""
    for first in range(0, stays, batch):
        random = np.random.default_rng([seed, first])
        yield _run(min(batch, stays - first), random, Scenario(), first + 1).cohort


def _run(count: int, random: np.random.Generator, scenario: Scenario, first_id: int) -> Simulation:
    if not 1 <= count <= MOST_STAYS:
        raise AtlasError(f"The simulator makes 1 to {MOST_STAYS:,} stays at once, not {count:,}.")
    admitting, living, charting, following = random.spawn(4)
    in_trial = scenario.trial is not None
    patients, clock = admit(count, scenario, admitting), Clock.drawn(count, admitting)
    stays = admission_table(patients, clock, first_id, in_trial)
    stay_ids = pd.Index(stays.stay_id)
    sheet, observer = Sheet(), Observer(patients, clock, charting)
    orders.write_admissions(patients, clock, in_trial, sheet, charting)
    charted: list[History] = []
    uncharted: list[History] = []

    def catch_up() -> None:
        stretch = History.stacked(uncharted)
        uncharted.clear()
        charted.append(stretch)
        observer.observe(stretch, sheet)
        orders.write_care(stretch, clock, sheet)
        if in_trial:
            orders.write_trial(stretch, patients, clock, sheet, charting)

    unit = Unit(patients, scenario, living)
    for hour in unit.hours():
        uncharted.append(hour)
        present = unit.patients.number
        if scenario.antibiotic_rule and unit.hour % REVIEW_HOURS == 0 and len(present):
            catch_up()
            now = clock.end_of(present, unit.hour).view(TIME)
            events = sheet.events(stay_ids)
            events = events[np.isin(events.stay_id.array.codes, present)]
            watched = stays.take(present).assign(watched_until=now).reset_index(drop=True)
            so_far = Cohort.of(watched, events, simulated=True).known_by(now)
            unit.prescribe(_ask(scenario.antibiotic_rule, so_far, unit.hour))
    catch_up()

    history = History.stacked(charted) if len(charted) > 1 else charted[0]
    stays = stays.assign(**outcome_columns(history, patients, clock, following))
    events = sheet.events(stay_ids)
    stay_end = stays.ended.to_numpy()[events.stay_id.array.codes]
    events["end"] = np.minimum(events.end.to_numpy(), stay_end)
    cohort = Cohort.of(stays, events, simulated=True)
    return Simulation(cohort, Truth(scenario, stay_ids, patients, history, clock))


def _ask(rule: AntibioticRule, so_far: Cohort, hour: int) -> np.ndarray:
    answers = rule(so_far, hour)
    if len(answers) != len(so_far):
        raise AtlasError(
            f"At hour {hour} the antibiotic rule gave {len(answers)} answers "
            f"for {len(so_far)} stays."
        )
    return np.array([-1 if drugs is None else regimen_of(drugs) for drugs in answers])
