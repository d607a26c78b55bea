"""How held-out forecasts fared, beside the baselines and the rivals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.estimate import Estimate, mean_estimate
from ...stats.splits import subgroups
from ...stats.verdict import Verdict, verdict_on_gain
from ..evidence import HeldOutFigure
from . import metrics
from .settings import COVERAGE, RISE
from .steps import Steps

ENSEMBLE, PERSISTING = "Ensemble", "Present values persist"
EXPIRY, NO_CHANGE = "Window expiry", "No change"


@dataclass(frozen=True)
class ForecastScore:
    model: str
    rmse: Estimate
    rmse_on_changes: Estimate
    """On the steps whose SOFA changed."""
    concordance: Estimate
    r_squared: Estimate
    rises_foreseen: Estimate
    cut_from_baseline: Estimate
    """From letting the present values persist while the window rolls."""
    cut_from_persistence: Estimate
    """From no change in SOFA. The rolling of the window alone earns much of this."""
    cut_from_ensemble: Estimate
    """Wholly above 0 for a model that is clearly better than the ensemble."""


@dataclass(frozen=True, eq=False)
class ForecastReport:
    steps: int
    changed_share: float
    scores: tuple[ForecastScore, ...]
    """The ensemble, no change, window expiry, the fair baseline, then any rivals."""
    coverage: Estimate
    interval_width: float
    pairs: pd.DataFrame
    """predicted (rounded), observed, steps."""
    errors: pd.DataFrame
    """error (predicted less observed, rounded), ensemble, persistence, baseline: step counts."""

    @property
    def ensemble(self) -> ForecastScore:
        return self.scores[0]

    @property
    def baseline(self) -> ForecastScore:
        """The fair one: the present values persist while the window rolls."""
        return self.scores[3]

    @property
    def verdict(self) -> Verdict:
        return verdict_on_gain(self.ensemble.cut_from_baseline)

    @property
    def clearly_better(self) -> list[str]:
        verdicts = {score.model: verdict_on_gain(score.cut_from_ensemble) for score in self.scores}
        return [model for model, verdict in verdicts.items() if verdict is Verdict.BETTER]


def forecast_report(
    steps: Steps, forecast: np.ndarray, rivals: dict[str, np.ndarray]
) -> ForecastReport:
    """`forecast` is by (value, low or high; step)."""
    (value, low, high), observed, patients = forecast, steps.next_sofa, steps.patient
    persistence, baseline = steps.starts.sofa, steps.starts.persisting
    changed = observed != persistence
    models = {
        ENSEMBLE: value,
        NO_CHANGE: persistence,
        EXPIRY: steps.starts.expiry,
        PERSISTING: baseline,
        **rivals,
    }
    scores = tuple(
        ForecastScore(
            name,
            metrics.rmse(predicted - observed, patients),
            metrics.rmse((predicted - observed)[changed], patients[changed]),
            metrics.concordance(predicted, observed, patients),
            metrics.r_squared(predicted, observed, patients),
            steps.rises_foreseen(predicted),
            metrics.error_cut(predicted - observed, baseline - observed, patients),
            metrics.error_cut(predicted - observed, persistence - observed, patients),
            metrics.error_cut(predicted - observed, value - observed, patients),
        )
        for name, predicted in models.items()
    )
    pairs = pd.DataFrame({"predicted": value.round(), "observed": observed}).value_counts(
        sort=False
    )
    bins = {
        name: pd.Series((predicted - observed).round().astype(int)).value_counts()
        for name, predicted in (
            ("ensemble", value),
            ("persistence", persistence),
            ("baseline", baseline),
        )
    }
    return ForecastReport(
        len(steps),
        float(changed.mean()),
        scores,
        mean_estimate((low <= observed) & (observed <= high), patients),
        float(np.mean(high - low)),
        pairs.reset_index(name="steps"),
        pd.DataFrame(bins).fillna(0).astype(int).sort_index().reset_index(names="error"),
    )


def forecast_figures(
    report: ForecastReport, steps: Steps, forecast: np.ndarray, stays: pd.DataFrame
) -> list[HeldOutFigure]:
    (ours, unchanged, expiry), fair = report.scores[:3], report.baseline
    name, against = "RMSE of SOFA 4 h on (points)", PERSISTING.lower()
    stated = Estimate.bare(COVERAGE, report.coverage.n)
    rises = f"Share of rises of {RISE} foreseen"
    changed = ours.rmse_on_changes, against, fair.rmse_on_changes
    figures = [
        HeldOutFigure(name, ours.rmse, against, fair.rmse, key="rmse"),
        HeldOutFigure(
            rises, ours.rises_foreseen, against, fair.rises_foreseen, key="rises_foreseen"
        ),
        HeldOutFigure(
            f"{name}, against expiry", ours.rmse, "window expiry", expiry.rmse, key="rmse_expiry"
        ),
        HeldOutFigure(
            f"{name}, against no change",
            ours.rmse,
            "no change",
            unchanged.rmse,
            key="rmse_no_change",
        ),
        HeldOutFigure(f"{name}, where it changed", *changed, key="rmse_on_changes"),
        HeldOutFigure(
            "Lin's concordance", ours.concordance, against, fair.concordance, key="concordance"
        ),
        HeldOutFigure("R2", ours.r_squared, against, fair.r_squared, key="r_squared"),
        HeldOutFigure(
            "Share inside the 90% interval", report.coverage, "as stated", stated, key="coverage"
        ),
    ]
    for group, members in subgroups(stays).items():
        inside = members[steps.stay]
        if group != "all" and inside.any():
            model, baseline = (
                metrics.rmse((predicted - steps.next_sofa)[inside], steps.patient[inside])
                for predicted in (forecast[0], steps.starts.persisting)
            )
            figures.append(HeldOutFigure(name, model, against, baseline, group, key="rmse"))
    return figures
