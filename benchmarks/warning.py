"""The early warning, the marks that need no model, and what followed each check."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from core.analyses import warning
from core.analyses.evidence import Evaluation
from core.outcomes import counted_deaths
from core.records import Cohort
from core.scores.antibiotics import antibiotic_days
from core.scores.checks import CHECKS, checks
from core.scores.hourly import Hourly, as_known
from core.scores.spells import onsets
from core.simulation import simulate
from core.sources.reading import read

from .harness import Measurement, data_folder, seconds

_DEMOS = {
    "eicu-demo": "eICU demo",
    "mimic-iv-demo": "MIMIC-IV demo",
    "mimic-iii-demo": "MIMIC-III demo",
}
_DAY = 24


def measure() -> Iterator[Measurement]:
    warning.fit(simulate(150).cohort)  # imports SciPy
    cohort, size = simulate(2000).cohort, "2,000 simulated stays"
    took = seconds(partial(warning.fit, cohort))
    yield Measurement("Fit the warning", "Python", size, took, "s", 60)
    model = warning.fit(cohort)
    took = seconds(partial(warning.predict, model, simulate(2000, 1).cohort))
    yield Measurement("Risk, marks and reasons for every hour", "Python", size, took, "s")
    for beds in (1, 200):
        took = 1000 * seconds(partial(_mark_beds, model, cohort, beds), 5)
        feature = "Marks and reasons now, from the events"
        yield Measurement(feature, "Python", f"{beds} simulated stays", took, "ms")


def _mark_beds(model: warning.Model, cohort: Cohort, beds: int) -> None:
    hourly = as_known(cohort.select(cohort.stays.stay_id[:beds]))
    marked = warning.marks(hourly, model).marked[hourly.last_rows]
    warning.explain(model, hourly, hourly.last_rows[marked])


def accuracy() -> Iterator[Measurement]:
    cohorts = {name: read(data_folder() / folder) for folder, name in _DEMOS.items()}
    found = warning.evaluate(cohorts["eICU demo"])
    yield from _evaluated("eICU demo, five folds by hospital", found)
    for name, cohort in cohorts.items():
        yield from _checks(name, cohort)


def _evaluated(source: str, found: Evaluation[warning.Details]) -> Iterator[Measurement]:
    figures = {one.key: one for one in found.figures if one.group == "all"}
    details, marks = found.details, found.details.marks.set_index("rule")
    figure = partial(Measurement, interface="Python", input=source, unit="")
    ours, news2, hour, every = (marks.loc[rule] for rule in ("warning", "news2", "hour", "all"))

    beside = (
        f"{ours.hours_marked:.1%} of hours, of which {ours.followed_by_event:.1%} precede an event"
    )
    yield figure("Warnings for each bed and day", value=ours.burden, at_most=0.2, beside=beside)
    caught = figures["events_caught"].model
    beside = (
        f"95% CI {caught.low:.2f} to {caught.high:.2f}; NEWS2 {news2.caught:.2f} at a burden of "
        f"{news2.burden:.2f}; the hour alone {hour.caught:.2f} at {hour.burden:.2f}"
    )
    yield figure("Share of events caught", value=ours.caught, at_least=2 / 3, beside=beside)
    early = figures["events_caught_early"]
    beside = f"NEWS2 {early.baseline.value:.2f}"
    yield figure("Share caught at least 4 h before", value=early.model.value, beside=beside)
    area, gain = figures["auroc"], details.auroc_gain
    by_hour = figures["auroc_beside_hour"].baseline.value
    beside = (
        f"95% CI {gain.low:.3f} to {gain.high:.3f}; {area.model.value:.3f} against "
        f"{area.baseline.value:.3f}; the hour alone {by_hour:.3f}"
    )
    yield figure("AUROC above NEWS2's", value=gain.value, at_least=0.07, beside=beside)
    precision = figures["average_precision"]
    mine, theirs = precision.model.value, precision.baseline.value
    yield figure(
        "Average precision over NEWS2's",
        value=mine / theirs,
        unit="times",
        at_least=2,
        beside=f"{mine:.3f} against {theirs:.3f}",
    )
    yield figure("Calibration slope", value=details.calibration_slope)
    beside = (
        f"{every.hours_marked:.1%} of hours; {every.caught:.2f} of events caught; new critical "
        f"values alone {marks.burden['critical']:.2f}"
    )
    yield figure("Marks of every kind for each bed and day", value=every.burden, beside=beside)


def _checks(source: str, cohort: Cohort) -> Iterator[Measurement]:
    hourly, deaths = as_known(cohort), counted_deaths(cohort.stays)
    found = checks(hourly)
    for check, (words, answered) in _answers(hourly).items():
        held = found[check].to_numpy()
        first = np.flatnonzero(onsets(held, hourly.hour, warning.EPISODE_HOURS))
        fired = np.bincount(hourly.stay, held) > 0
        beside = f"{len(first):,} episodes in {fired.sum():,} of {len(cohort):,} stays"
        if len(first):
            beside += (
                f"; {words} within a day in {_within_a_day(hourly, answered, first).mean():.0%}; "
                f"{np.nanmean(deaths.died[fired]):.0%} died {deaths.where}, against "
                f"{np.nanmean(deaths.died[~fired]):.0%} of the others"
            )
        feature = f"{CHECKS[check]}, share of hours"
        yield Measurement(feature, "Python", source, 100 * held.mean(), "%", beside=beside)


def _answers(hourly: Hourly) -> dict[str, tuple[str, np.ndarray]]:
    """For each check, the hours in which what it lacked is on record."""
    drugs = (antibiotic_days(hourly).to_numpy() > 0).astype("int8")
    begun = "an antibiotic began", (np.diff(drugs, axis=0, prepend=0) > 0).max(axis=1)
    cultured = hourly.count("blood_culture", 1) + hourly.count("other_culture", 1) > 0
    repeated = hourly.age("lactate") < np.roll(hourly.age("lactate"), 1)
    return dict.fromkeys(("untreated_sepsis", "culture_not_covered", "cover_unknown"), begun) | {
        "no_culture": ("a culture was drawn", cultured),
        "lactate_not_repeated": ("a lactate came", repeated),
    }


def _within_a_day(hourly: Hourly, happened: np.ndarray, rows: np.ndarray) -> np.ndarray:
    so_far = np.cumsum(happened)
    return so_far[np.minimum(rows + _DAY, hourly.last_rows[hourly.stay[rows]])] > so_far[rows]
