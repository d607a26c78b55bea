"""Whether a model did better than its baseline, worse, or neither clearly."""

import math
from enum import StrEnum

from .estimate import Estimate


class Verdict(StrEnum):
    """Each reads on into the baseline's name: "worse than SOFA"."""

    BETTER = "better than"
    UNCLEAR = "not clearly different from"
    WORSE = "worse than"


def verdict_on_gain(gain: Estimate) -> Verdict:
    """From the interval of a difference, in which more than 0 favours the model."""
    if gain.low > 0:
        return Verdict.BETTER
    return Verdict.WORSE if gain.high < 0 else Verdict.UNCLEAR


def verdict_against(
    model: Estimate, baseline: Estimate | float, lower_is_better: bool = False
) -> Verdict:
    """From two figures. A baseline with no interval, such as chance, is taken as exact.

    The intervals are joined as if independent (Newcombe's method), which errs toward "unclear"
    when both come from the same patients.
    """
    if not isinstance(baseline, Estimate):
        baseline = Estimate(baseline, baseline, baseline, model.n)
    elif math.isnan(baseline.low):
        return verdict_against(model, baseline.value, lower_is_better)
    first, second = (baseline, model) if lower_is_better else (model, baseline)
    gain = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return verdict_on_gain(Estimate(gain, gain - below, gain + above, model.n))


def p_text(p_value: float) -> str:
    """`p = 0.034`, `p = 0.25` or `p < 0.001`."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"
