"""A test's tables and charts, which the page and the report each lay out in their own way."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..analyses.evidence import HeldOutFigure
from ..exhibits import Chart, Exhibit, Series
from ..stats.estimate import Estimate, estimate_text
from ..wording import counted, number, percent, since
from .external import Details
from .folds import Recalibration
from .measures import Tested
from .survival import DAYS, Survival

_SHOWN_INPUTS = 60


def figure_table(figures: Sequence[HeldOutFigure], heading: str = "Model") -> pd.DataFrame:
    """Like figures stand together. It has a column of groups unless all are of everyone."""
    names = [one.name for one in figures]
    rows = pd.DataFrame(
        {
            "Figure": one.name,
            "Group": one.group.rpartition(": ")[2],
            f"{heading} (95% CI)": _text(one.model, one),
            "Baseline (95% CI)": _text(one.baseline, one),
            "The baseline is": one.baseline_name,
            "Patients": one.model.n,
        }
        for one in sorted(figures, key=lambda one: names.index(one.name))
    )
    return rows.drop(columns="Group") if {one.group for one in figures} == {"all"} else rows


def charts(claim: Tested) -> Iterator[Exhibit]:
    if claim.calibration is not None:
        yield _calibration(claim, claim.calibration)
    if claim.decisions is not None:
        yield _decisions(claim, claim.decisions)
    if claim.survival:
        yield _survival(claim, claim.survival)


def case_mix_table(details: Details) -> Exhibit:
    mix = details.case_mix

    def cells(side: str) -> list[str]:
        return [
            percent(mean, 1) if share or np.isnan(mean) else f"{number(mean, 1)} ({number(sd, 1)})"
            for share, mean, sd in mix[["is_share", f"mean_{side}", f"sd_{side}"]].to_numpy()
        ]

    table = {"Characteristic": mix.label, "Here": cells("here")}
    note = (
        "Mean (SD), or a share, of all who were new to the model. A dash is unknown, or too rare."
    )
    note += " It is of the random sample that was tested." * bool(details.not_drawn)
    if mix.mean_fitted.notna().any():
        table |= {"Where it was fitted": cells("fitted")}
        table |= {"SMD": [number(one, 2, signed=True) for one in mix.difference]}
        note += " SMD is the standardised mean difference; beyond ±0.1 the cohorts differ."
    elif details.fitted_on:
        note += " The case mix where the model was fitted is not known."
    return Exhibit("mix", "Case mix", pd.DataFrame(table), note)


def input_table(details: Details) -> Exhibit:
    inputs = details.inputs.head(_SHOWN_INPUTS)
    here = [percent(share) if share else "missing" for share in inputs.here]
    table = {"Input": inputs.label, "Here": here}
    if inputs.fitted.notna().any():
        table["Where it was fitted"] = inputs.fitted.map(percent)
    note = "The share of records that ever have each input, the rarest first."
    if len(details.inputs) > len(inputs):
        note += f" These are {len(inputs)} of {len(details.inputs):,}."
    return Exhibit("inputs", "The model's inputs", pd.DataFrame(table), note)


def recalibration_table(found: Recalibration) -> Exhibit:
    rows = [
        {
            "Figure": new.name,
            "Before (95% CI)": _text(old.model, new),
            "After (95% CI)": _text(new.model, new),
            "Baseline (95% CI)": _text(new.baseline, new),
            "Patients": new.model.n,
        }
        for new in found.after.figures
        if new.group == "all" and (old := found.before.figure(new.key))
    ]
    title = "Before and after recalibration"
    return Exhibit("recalibration", title, pd.DataFrame(rows), found.after.method)


def counts(claim: Tested) -> str:
    words = counted(claim.patients, "patient")
    if claim.predictions > claim.patients:
        words = f"{claim.predictions:,} predictions for {words}"
    return words + ("" if claim.events is None else f", of whom {claim.events:,} had the outcome")


def _text(found: Estimate, figure: HeldOutFigure) -> str:
    """About three digits, whatever the figure's scale."""
    size = abs(np.nan_to_num(figure.model.value, posinf=0))
    return estimate_text(found, 3 - sum(size >= limit for limit in (1, 10, 100)))


def _points(rows: pd.DataFrame, x: str, y: str, x_scale: int = 100) -> pd.DataFrame:
    shares = 100 * rows[[y, "low", "high"]].rename(columns={y: "y"})
    return shares.assign(x=x_scale * rows[x], n=rows.n).dropna()


def _calibration(claim: Tested, bins: pd.DataFrame) -> Exhibit:
    top = min(100, 105 * max(bins.predicted.max(), bins.high.max()))
    series = [
        Series(name, look, _points(bins[bins.rule == rule], "predicted", "observed"), dots=True)
        for look, (rule, name) in enumerate({"model": "Model", "baseline": "Baseline"}.items())
    ]
    ideal = Series("Comes true", 2, pd.DataFrame({"x": [0, top], "y": [0, top]}))
    chart = Chart("Predicted risk (%)", "Observed (%)", (0, top), (0, top), (*series, ideal))
    note = (
        f"{counts(claim)}, grouped by risk, with 95% intervals. Above the diagonal, the risk was "
        f"too low. The baseline is {claim.baseline_name}, fitted here."
    )
    return Exhibit(f"{claim.key}-calibration", f"{claim.name}: calibration", chart, note)


def _decisions(claim: Tested, found: pd.DataFrame) -> Exhibit:
    names = {"model": "Model", "baseline": "Baseline", "everyone": "Acting on all"}
    series = tuple(
        Series(name, look, points[["x", "y"]] if rule == "everyone" else points)
        for look, (rule, name) in enumerate(names.items())
        for points in [_points(found[found.rule == rule], "threshold", "value")]
    )
    top = max(105 * found.high.max(), 0.1)
    titles = "Risk at which one would act (%)", "Net benefit (per 100 predictions)"
    counted_at = found.assign(rule=found.rule.map(names), x=(100 * found.threshold).round(1))
    marked = counted_at.pivot_table("marked", "rule", "x", "first", sort=False).iloc[:2, 1::2]
    marked = marked.rename_axis("Number at that risk or more")
    chart = Chart(*titles, (0, counted_at.x.max()), (-top / 4, top), series, marked)
    note = (
        f"{counts(claim)}. True alarms less false ones, weighed by the odds of the threshold, with "
        "95% intervals. Acting on none gives 0. The highest line is the best rule."
    ) + " Both scores were turned into risks here." * (claim.kind == "rank")
    return Exhibit(f"{claim.key}-decisions", f"{claim.name}: decision curve", chart, note)


def _survival(claim: Tested, found: Survival) -> Exhibit:
    groups = found.days.groupby("group", sort=False)
    series = tuple(
        Series(str(name), look, _points(own.assign(n=own.at_risk), "day", "value", 1), steps=True)
        for look, (name, own) in zip((0, 3, 1), groups, strict=False)
    )
    weekly = found.days[found.days.day % 7 == 0]
    at_risk = weekly.pivot_table("at_risk", "group", "day", "first", sort=False).rename_axis(
        "Number at risk"
    )
    titles = since(found.anchor, "Days"), f"{found.outcome} (%)"
    note = (
        f"Kaplan-Meier by day, with 95% intervals, in thirds of the model's prediction "
        f"({claim.name}); ties stay together. "
        "It counts only those who lived to have one, with one stay each."
    ) + ("" if found.outcome == "Alive" else " Those who left alive count as alive from then on.")
    chart = Chart(*titles, (0, DAYS), (0, 101), series, at_risk)
    return Exhibit(f"{claim.key}-survival", "Survival by risk group", chart, note)
