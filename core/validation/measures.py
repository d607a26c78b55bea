"""What a model's claims were worth, in figures and curves beside their baseline's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..analyses.claims import Claims
from ..analyses.evidence import HeldOutFigure
from ..features.case_mix import FEWEST_PATIENTS
from ..records import ADMISSION
from ..stats.calibration import (
    calibration_bins,
    cross_fitted,
    net_benefit,
    observed_over_expected,
    slope_estimate,
)
from ..stats.estimate import Estimate, mean_estimate, of_means
from ..stats.ranking import FEWEST_OF_EACH, auroc_estimate, auroc_gain
from ..stats.splits import subgroups
from .survival import Survival, survival_by_third

Measure = Callable[[np.ndarray, np.ndarray, np.ndarray], Estimate]
"""Of what was observed, what was said, and the patient of each row."""

MEASURES: dict[str, tuple[str, Measure]] = {
    "auroc": ("AUROC", auroc_estimate),
    "observed_over_expected": ("observed over expected", observed_over_expected),
    "calibration_slope": ("calibration slope", slope_estimate),
    "brier": ("Brier score", lambda seen, said, who: mean_estimate((said - seen) ** 2, who)),
    "error": ("RMSE", lambda seen, said, who: of_means(np.sqrt, who, (said - seen) ** 2)),
    "bias": ("predicted less observed", lambda seen, said, who: mean_estimate(said - seen, who)),
}
_OF_KIND = {
    "risk": ("auroc", "observed_over_expected", "calibration_slope", "brier"),
    "rank": ("auroc",),
    "amount": ("error", "bias"),
}
_HIGHEST_THRESHOLDS = (0.05, 0.1, 0.2, 0.5, 0.8)
_POINTS = 10
"""On a curve, at most."""


@dataclass(frozen=True, eq=False)
class Tested:
    """One of a model's `Claims`. With too few patients or events it has counts and nothing else."""

    key: str
    name: str
    kind: str
    baseline_name: str
    left_out: tuple[tuple[str, int], ...]
    stays: int
    patients: int
    predictions: int
    events: int | None
    """Patients with the outcome; None for an amount."""
    gain: Estimate | None
    """Over the baseline, in AUROC or in mean squared error. Above 0 favours the model."""
    calibration: pd.DataFrame | None
    """Of a risk: `calibration_bins` for each `rule`, which is `model` or `baseline`."""
    decisions: pd.DataFrame | None
    """By `rule` (also `everyone`) and `threshold`: the net benefit, and how many are `marked`."""
    survival: Survival | None
    figures: tuple[HeldOutFigure, ...] = field(repr=False)
    """Their keys are its own, then one of `MEASURES`."""
    rows: pd.DataFrame = field(repr=False)


def tested(claims: Claims, stays: pd.DataFrame | None, anchor: str = ADMISSION) -> Tested:
    """Given the `stays`, it has figures for their subgroups too, and survival."""
    rows = claims.rows.assign(patient=pd.factorize(claims.rows.patient_id, sort=True)[0])
    rows = rows.sort_values("patient", kind="stable")  # so that any order resamples alike
    rows = rows.astype(dict.fromkeys(("observed", "predicted", "baseline"), float))
    seen, said, baseline, who = _columns(rows, "baseline")
    amount, enough = claims.kind == "amount", _enough(claims, rows)
    events = None if amount else rows.patient[seen == 1].nunique()
    gain = calibration = decisions = survival = None
    if enough and amount:
        gain = mean_estimate((baseline - seen) ** 2 - (said - seen) ** 2, who)
    elif enough:
        gain = auroc_gain(seen, said, baseline, who)
        rows["baseline_risk"] = cross_fitted(seen, baseline, who)
        calibration = _calibration(rows) if claims.kind == "risk" else None
        risk = said if claims.kind == "risk" else cross_fitted(seen, said, who)
        decisions = _decisions(rows.assign(predicted=risk))
    groups = {"all": pd.Series(True, rows.index)}
    if stays is not None:
        own = stays[stays.stay_id.isin(rows.stay_id)]
        groups |= {n: rows.stay_id.isin(own.stay_id[m]) for n, m in subgroups(own).items()}
        once = not amount and rows.stay_id.is_unique
        survival = survival_by_third(rows, stays, anchor) if gain and once else None
    figures = [one for name, mask in groups.items() for one in _figures(claims, rows[mask], name)]
    return Tested(
        claims.key,
        claims.name,
        claims.kind,
        claims.baseline_name,
        claims.left_out,
        rows.stay_id.nunique(),
        rows.patient.nunique(),
        len(rows),
        events,
        gain,
        calibration,
        decisions,
        survival,
        tuple(figures),
        rows[["stay_id", "patient_id", "observed", "predicted"]],
    )


def _columns(rows: pd.DataFrame, baseline: str) -> list[np.ndarray]:
    return [rows[name].to_numpy() for name in ("observed", "predicted", baseline, "patient")]


def _enough(claims: Claims, rows: pd.DataFrame) -> bool:
    """Counted in patients, since many hours of one tell little more than one hour."""
    sides = [rows] if claims.kind == "amount" else [rows[rows.observed == n] for n in (0, 1)]
    return all(side.patient.nunique() >= FEWEST_PATIENTS for side in sides)


def _figures(claims: Claims, rows: pd.DataFrame, group: str) -> Iterator[HeldOutFigure]:
    for key in _OF_KIND[claims.kind] if _enough(claims, rows) else ():
        words, measure = MEASURES[key]
        as_risk = claims.kind == "risk" and key != "auroc"
        seen, said, baseline, who = _columns(rows, "baseline_risk" if as_risk else "baseline")
        yield HeldOutFigure(
            f"{claims.name}: {words}" + (f" ({claims.unit})" if claims.unit else ""),
            measure(seen, said, who),
            claims.baseline_name + ", fitted here" * as_risk,
            measure(seen, baseline, who),
            group,
            key=f"{claims.key}_{key}",
        )


def _calibration(rows: pd.DataFrame) -> pd.DataFrame:
    """In bins of equal size, with about five patients' events to a bin where there are so many."""
    seen, said, baseline, who = _columns(rows, "baseline_risk")
    count = np.clip(len(np.unique(who[seen == 1])) // FEWEST_OF_EACH, 3, _POINTS)
    parts = []
    for rule, risk in (("model", said), ("baseline", baseline)):
        edges = [0, *np.quantile(risk, np.arange(1, count) / count), 1]
        parts.append(calibration_bins(seen, risk, who, edges, repeats=200).assign(rule=rule))
    return pd.concat(parts, ignore_index=True).drop(columns=["start", "stop"])


def _decisions(rows: pd.DataFrame) -> pd.DataFrame:
    seen, said, baseline, who = _columns(rows, "baseline_risk")
    *lower, highest = _HIGHEST_THRESHOLDS
    top = next((one for one in lower if one >= 2.5 * seen.mean()), highest)
    return pd.DataFrame(
        {"rule": rule, "threshold": threshold, "marked": int((risk >= threshold).sum())}
        | vars(net_benefit(seen, risk, who, threshold))
        for rule, risk in (("model", said), ("baseline", baseline), ("everyone", np.ones(len(who))))
        for threshold in np.linspace(top / _POINTS, top, _POINTS).round(3)
    )
