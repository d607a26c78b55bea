"""The simulator, the SOFA forecast and the dose explorer."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from core.analyses import dosing
from core.analyses.dosing.choice import choose, papers_choice
from core.analyses.dosing.forecast_report import ForecastReport, forecast_report
from core.analyses.dosing.forecaster import Forecaster
from core.analyses.dosing.settings import RISE, SAFE_MAP
from core.analyses.dosing.steps import Steps, steps_of
from core.simulation import simulate
from core.sources.reading import read
from core.stats.estimate import mean_estimate
from core.stats.splits import each_fold

from .harness import Measurement, data_folder, seconds

_SETTINGS = dosing.Settings()


def measure() -> Iterator[Measurement]:
    for stays, limit in ((2000, 1.5), (10_000, None)):
        took = seconds(partial(simulate, stays))
        yield Measurement("Simulate a cohort", "Python", f"{stays:,} stays", took, "s", limit)
    dosing.fit(simulate(30).cohort)  # imports scikit-learn
    for stays in (200, 2000):
        cohort, size = simulate(stays).cohort, f"{stays:,} simulated stays"
        began = time.perf_counter()
        model = dosing.fit(cohort)
        took = time.perf_counter() - began
        yield Measurement("Train the forecast and the explorer", "Python", size, took, "s", 60)
        took = seconds(partial(dosing.predict, model, simulate(stays, 1).cohort))
        yield Measurement("Forecast and choose doses for every hour", "Python", size, took, "s")
    yield from _surface(model)


def _surface(model: dosing.Model) -> Iterator[Measurement]:
    explorer, steps = model.explorer, steps_of(simulate(30).cohort).dosed
    assert explorer
    took = 1000 * seconds(lambda: explorer.surface(steps.starts[:1], _SETTINGS), 50)
    yield Measurement("Dose surface", "Python", "10,000 doses", took, "ms", 10)


def accuracy() -> Iterator[Measurement]:
    folder = data_folder()
    mimic = read(folder / "mimic-iv-demo")
    details = dosing.evaluate(mimic).details
    name = "MIMIC-IV demo, five folds"
    yield from _forecast(name, details.forecast, held_to_targets=True)
    best = min(details.forecast.scores[1:], key=lambda score: score.rmse.value)
    yield Measurement(
        "Baselines and rivals clearly better than the forecast",
        "Python",
        name,
        len(details.forecast.clearly_better),
        f"of {len(details.forecast.scores) - 1}",
        0,
        beside=f"best: {best.model.lower()}, RMSE {best.rmse.value:.3f}",
    )
    ours, paper, _ = details.explorer.low_pressure
    yield _low_pressure(name, ours.steps, ours.stops + ours.lowers, paper.stops + paper.lowers)

    others = {"eICU demo": "eicu-demo", "MIMIC-III demo": "mimic-iii-demo"}
    for title, source in others.items():
        cohort = read(folder / source)
        yield from _forecast(f"{title}, five folds", _cross_validated(steps_of(cohort)))
    yield from _true_outcomes(dose_effect=1)
    yield from _true_outcomes(dose_effect=0)


def _trained(steps: Steps) -> Forecaster:
    return Forecaster.trained(steps.at_most(_SETTINGS.most_steps, 0), 0)


def _cross_validated(steps: Steps) -> ForecastReport:
    """The forecast alone: the rivals would take minutes."""
    forecast = np.empty((3, len(steps)))
    for fold in each_fold(steps.patient, seed=0):
        forecast[:, fold.test] = _trained(steps[fold.train])(steps.starts[fold.test])
    return forecast_report(steps, forecast, {})


def _forecast(
    name: str, report: ForecastReport, held_to_targets: bool = False
) -> Iterator[Measurement]:
    (ours, unchanged, expiry), fair = report.scores[:3], report.baseline
    beside = (
        f"RMSE {ours.rmse.value:.3f}; present values persist {fair.rmse.value:.3f}; window expiry "
        f"{expiry.rmse.value:.3f}; no change {unchanged.rmse.value:.3f}"
    )
    least, low, high = (15, 87, 93) if held_to_targets else (None, None, None)
    covered = 100 * report.coverage.value
    for title, share, target, note in (
        ("RMSE below letting the present values persist", ours.cut_from_baseline, None, beside),
        ("RMSE below no change", ours.cut_from_persistence, least, "much is the window rolling"),
        (f"rises of {RISE} foreseen", ours.rises_foreseen, None, ""),
    ):
        yield Measurement(
            f"SOFA forecast, {title}", "Python", name, 100 * share.value, "%", None, target, note
        )
    yield Measurement(
        "SOFA forecast, inside the 90% interval", "Python", name, covered, "%", high, low
    )


def _true_outcomes(dose_effect: float) -> Iterator[Measurement]:
    name = f"simulator, {'planted' if dose_effect else 'no'} dose effect, 800 stays to 200 others"
    explorer = dosing.fit(simulate(800, 0, dose_effect=dose_effect).cohort).explorer
    assert explorer
    new = simulate(200, 1, dose_effect=dose_effect)
    steps = steps_of(new.cohort).dosed
    choices = choose(explorer, steps.starts, _SETTINGS)
    low = (steps.starts.map < SAFE_MAP) & (steps.starts.vasopressor > 0)
    present = steps.starts.vasopressor[low]
    paper = papers_choice(explorer, steps.starts[low], _SETTINGS)[1]
    yield _low_pressure(
        name, low.sum(), (choices.vasopressor[low] < present).sum(), (paper < present).sum()
    )
    if not dose_effect:
        yield Measurement(
            "Gain that the explorer claims",
            "Python",
            name,
            np.nanmean(choices.gain),
            "SOFA points",
            0,
        )
        return
    chose = np.isfinite(choices.fluid)
    moments = new.truth.stay_ids[steps.stay[chose]], steps.hour[chose]
    ours, *others = (
        new.truth.under_doses(
            *moments, doses.fluid[chose], doses.vasopressor[chose]
        ).sofa_without_circulation.to_numpy()
        for doses in (choices, steps, steps.starts)
    )
    for rival, theirs in zip(
        ("the simulated clinicians", "the same dose again"), others, strict=True
    ):
        gain = mean_estimate(theirs - ours, steps.patient[chose])
        beside = (
            f"95% CI {gain.low:.3f} to {gain.high:.3f}; it chose in {chose.mean():.0%} of steps"
        )
        yield Measurement(
            f"True gain of the chosen doses over {rival}",
            "Python",
            name,
            gain.value,
            "SOFA points",
            None,
            0.001,
            beside,
        )


def _low_pressure(name: str, steps: int, ours: int, paper: int) -> Measurement:
    beside = f"the paper's rule: {paper} of the same {steps} steps"
    return Measurement(
        "Vasopressor stopped or lowered at a MAP under 65",
        "Python",
        name,
        int(ours),
        "steps",
        0,
        beside=beside,
    )
