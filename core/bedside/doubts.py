"""Values that pass the import's wide limits, yet can hardly be true of this patient."""

import numpy as np

from ..scores.hourly import Hourly, cached_on_cohort
from ..sources.body_size import doubtful_sizes

_ENOUGH_TO_JUDGE = 20
_LONGEST_SPIKE = 3  # readings


def doubtful(hourly: Hourly, name: str, value: float) -> bool:
    return (name, value) in _doubtful_sizes(hourly)


@cached_on_cohort
def _doubtful_sizes(hourly: Hourly) -> set[tuple[str, float]]:
    """An import leaves these out, but a feed or an earlier import may hold them."""
    events = hourly.cohort.events
    found = events[doubtful_sizes(events, hourly.cohort.stays)]
    return set(zip(found.variable, found.value, strict=True))


def spikes(values: np.ndarray, normal: tuple[float, float]) -> np.ndarray:
    """Brief readings far beyond both the rest and the usual range, as from a flushed line."""
    if np.isfinite(values).sum() < _ENOUGH_TO_JUDGE:
        return np.zeros(len(values), bool)
    low, high = np.nanpercentile(values, [10, 90])
    reach = max(high - low, normal[1] - normal[0])
    far = (values < min(low, normal[0]) - reach) | (values > max(high, normal[1]) + reach)
    run = np.cumsum(~far)
    return far & (np.bincount(run, far)[run] <= _LONGEST_SPIKE)
