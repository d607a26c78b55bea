"""Held-out figures, each beside its baseline, from the rows of `evaluation.held_out_rows`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...stats.calibration import calibration_slope
from ...stats.estimate import Estimate, mean_estimate, patient_bootstrap
from ...stats.ranking import auroc_estimate, enough_of_each
from ...stats.splits import subgroups
from ..evidence import HeldOutFigure, auroc_figures
from .model import Model
from .outcomes import Horizon

_RISKLESS = "Family without the risk axis"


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
    if not enough_of_each(rows.died):
        return
    columns = rows.died, rows.mortality, rows.sofa, rows.patient_id
    groups = {group: inside for group, inside in subgroups(rows).items() if full or group == "all"}
    name = f"AUROC for death {horizon.words}"
    yield from auroc_figures(name, rival, columns, groups, key="death_auroc")
    slope = _resampled(calibration_slope, rows, "mortality")
    ideal = Estimate.bare(1.0, slope.n)
    yield HeldOutFigure(
        "Calibration slope", slope, "Perfect calibration", ideal, key="calibration_slope"
    )
    model, naive = (_resampled(break_even_point, rows, column) for column in ("mortality", "sofa"))
    yield HeldOutFigure("Min(sensitivity, precision)", model, rival, naive, key="break_even")
    if not full:
        return
    model, naive = (
        mean_estimate((rows[name] - rows.died) ** 2, rows.patient_id)
        for name in ("mortality", "base_rate")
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
            mean_estimate((rows[name] - rows.true_change).abs(), rows.patient_id)
            for name in ("sofa_change", "usual_change")
        )
        name = "Mean error of the SOFA change (points)"
        yield HeldOutFigure(name, model, "A constant", constant, key="sofa_change_error")


def _likeness_figures(rows: pd.DataFrame) -> Iterator[HeldOutFigure]:
    if rows.gap.notna().any():
        name = "Organ SOFA gap between patient and family (points)"
        for rival, column in (("Any patient", "gap_to_anyone"), (_RISKLESS, "gap_without_risk")):
            gap, naive = (mean_estimate(rows[one], rows.patient_id) for one in ("gap", column))
            yield HeldOutFigure(name, gap, rival, naive, key=f"organ_{column}")


def axis_figures(model: Model, rows: pd.DataFrame) -> Iterator[HeldOutFigure]:
    for panel in model.space.axes:
        name, title = panel.contrast.name, f"AUROC of the axis: {panel.contrast.title}"
        found = _auroc(rows, f"axis_{name}", f"side_{name}")
        if np.isfinite(found.value):
            chance = Estimate.bare(0.5, found.n)
            yield HeldOutFigure(title, found, "A constant", chance, key=f"axis_auroc_{name}")


def _auroc(rows: pd.DataFrame, column: str, outcome: str = "died") -> Estimate:
    return auroc_estimate(rows[outcome].to_numpy(), rows[column].to_numpy(), rows.patient_id)


def _resampled(
    figure: Callable[[np.ndarray, np.ndarray], float], rows: pd.DataFrame, column: str
) -> Estimate:
    died, score = rows.died.to_numpy(), rows[column].to_numpy()
    return patient_bootstrap(lambda drawn: figure(died[drawn], score[drawn]), rows.patient_id)
