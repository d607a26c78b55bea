"""Held-out figures, each beside its baseline, from the rows of `evaluation.held_out_rows`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...stats.calibration import calibration_slope
from ...stats.estimate import Estimate, patient_bootstrap
from ...stats.ranking import auroc_estimate
from ...stats.splits import subgroups
from ..interface import HeldOutFigure
from .model import Model
from .outcomes import Horizon

_FEWEST_DEATHS = 5
_RISKLESS = "Family without the risk axis"
_NO_FIGURE = Estimate(np.nan, np.nan, np.nan, 0)


def break_even_point(died: np.ndarray, score: np.ndarray) -> float:
    """Where precision meets recall: the best of their minimum, as the 2012 challenge scored."""
    order = np.argsort(-score, kind="stable")
    called = np.flatnonzero(np.diff(score[order], append=-np.inf)) + 1
    return float((np.cumsum(died[order])[called - 1] / np.maximum(called, died.sum())).max())


def outcome_figures(
    at_hour: dict[int, pd.DataFrame], main: int, samples: bool, horizon: Horizon
) -> Iterator[HeldOutFigure]:
    """Those of the main hour come first. For stays, each name and key ends with its hour."""
    rival = "A constant" if samples else "SOFA"  # a sample has no present SOFA
    for hour in sorted(at_hour, key=lambda hour: hour != main):
        rows, full = at_hour[hour], hour == main
        for found in (
            *_mortality_figures(rows[rows.died.notna()], horizon, rival, full),
            *_change_figures(rows),
            *(_likeness_figures(rows) if full else ()),
        ):
            timed = replace(found, name=f"{found.name}, hour {hour}", key=f"{found.key}_{hour}h")
            yield found if samples else timed


def _mortality_figures(
    rows: pd.DataFrame, horizon: Horizon, rival: str, full: bool
) -> Iterator[HeldOutFigure]:
    if not has_both_outcomes(rows):
        return
    for group, inside in subgroups(rows).items():
        if (group == "all" or full) and has_both_outcomes(rows[inside]):
            model, naive = death_aurocs(rows[inside])
            name = f"AUROC for death {horizon.words}"
            yield HeldOutFigure(name, model, rival, naive, group, key="death_auroc")
    slope = _resampled(calibration_slope, rows, "mortality")
    ideal = replace(_NO_FIGURE, value=1.0, n=slope.n)
    yield HeldOutFigure(
        "Calibration slope", slope, "Perfect calibration", ideal, key="calibration_slope"
    )
    model, naive = (_resampled(break_even_point, rows, column) for column in ("mortality", "sofa"))
    yield HeldOutFigure("Min(sensitivity, precision)", model, rival, naive, key="break_even")
    if not full:
        return
    model, naive = (
        _mean((rows[name] - rows.died) ** 2, rows) for name in ("mortality", "base_rate")
    )
    yield HeldOutFigure("Brier score", model, "The cohort's death rate", naive, key="brier")
    model, naive = (_auroc(rows, name) for name in ("observed_mortality", "mortality_without_risk"))
    yield HeldOutFigure(
        "AUROC of the bare count of deaths", model, _RISKLESS, naive, key="count_auroc"
    )


def _change_figures(rows: pd.DataFrame) -> Iterator[HeldOutFigure]:
    rows = rows.dropna(subset=["true_change", "sofa_change", "usual_change"])
    if len(rows):
        model, constant = (
            _mean((rows[name] - rows.true_change).abs(), rows)
            for name in ("sofa_change", "usual_change")
        )
        name = "Mean error of the SOFA change (points)"
        yield HeldOutFigure(name, model, "A constant", constant, key="sofa_change_error")


def _likeness_figures(rows: pd.DataFrame) -> Iterator[HeldOutFigure]:
    if rows.gap.notna().any():
        name, gap = "Organ SOFA gap between patient and family (points)", _mean(rows.gap, rows)
        for rival, column in (("Any patient", "gap_to_anyone"), (_RISKLESS, "gap_without_risk")):
            yield HeldOutFigure(name, gap, rival, _mean(rows[column], rows), key=f"organ_{column}")


def axis_figures(model: Model, rows: pd.DataFrame) -> Iterator[HeldOutFigure]:
    for panel in model.space.axes:
        name, title = panel.contrast.name, f"AUROC of the axis: {panel.contrast.title}"
        found = _auroc(rows, f"axis_{name}", f"side_{name}")
        if np.isfinite(found.value):
            chance = replace(_NO_FIGURE, value=0.5, n=found.n)
            yield HeldOutFigure(title, found, "A constant", chance, key=f"axis_auroc_{name}")


def death_aurocs(rows: pd.DataFrame) -> tuple[Estimate, Estimate]:
    """Of the family's mortality, and of SOFA."""
    return _auroc(rows, "mortality"), _auroc(rows, "sofa")


def has_both_outcomes(rows: pd.DataFrame) -> bool:
    return min(rows.died.sum(), (1 - rows.died).sum()) >= _FEWEST_DEATHS


def _auroc(rows: pd.DataFrame, column: str, outcome: str = "died") -> Estimate:
    return auroc_estimate(rows[outcome].to_numpy(), rows[column].to_numpy(), rows.patient_id)


def _mean(values: pd.Series, rows: pd.DataFrame) -> Estimate:
    known = values.dropna().to_numpy()
    return patient_bootstrap(lambda drawn: known[drawn].mean(), rows.patient_id[values.notna()])


def _resampled(
    figure: Callable[[np.ndarray, np.ndarray], float], rows: pd.DataFrame, column: str
) -> Estimate:
    died, score = rows.died.to_numpy(), rows[column].to_numpy()
    return patient_bootstrap(lambda drawn: figure(died[drawn], score[drawn]), rows.patient_id)
