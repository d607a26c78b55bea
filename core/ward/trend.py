"""How each stay's SOFA has moved in the last hours."""

import numpy as np

from ..scores.hourly import Hourly
from ..scores.sofa import ORGANS, sofa

TREND_HOURS = 6


def sofa_changes(hourly: Hourly) -> np.ndarray:
    """Each stay now against `TREND_HOURS` ago; NaN where the two cannot be compared."""
    now = hourly.last_rows
    # Hour 0 can be a minute long, and treatment begun before admission is charted after it.
    then = np.minimum(np.maximum(now - TREND_HOURS, hourly.first_rows + 1), now)
    organs = sofa(hourly)[[f"sofa_{organ}" for organ in ORGANS]].to_numpy()
    # Only organs assessed at both times count: a first result is news, not a change.
    rises = organs[now] - organs[then]
    comparable = np.isfinite(rises).any(axis=1) & (then < now)
    return np.where(comparable, np.nansum(rises, axis=1), np.nan)
