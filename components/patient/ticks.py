"""The marks on the time axis: clock times, or hours where the source has offsets only."""

import math

from dash import html

from core.bedside.record import clock_time
from core.scores.hourly import Hourly

from ..numbers import number
from .words import zone

_STEPS = (1, 2, 3, 4, 6, 12, 24, 48, 72, 96, 168, 336, 672, 1344)
_MOST = 8


def ticks(hourly: Hourly, window: tuple[float, float]) -> dict[int, str]:
    """Each mark's hour and label. They fall on round times of the day, and midnight is its date."""
    start, end = window
    step = next((s for s in _STEPS if (end - start) / s <= _MOST), _STEPS[-1])
    shift = 0 if clock_time(hourly, 0) is None else int(hourly.origin[0])
    hours = range(math.ceil((start + shift) / step) * step - shift, math.floor(end) + 1, step)
    return {hour: _label(hourly, hour) for hour in hours}


def tick_labels(hourly: Hourly, window: tuple[float, float]) -> list[html.Span]:
    """In HTML, where the style can thin them to the width of the screen."""
    labels = [
        html.Span(label, title=f"Hour {hour}", style={"--at": hour})
        for hour, label in ticks(hourly, window).items()
    ]
    return [html.Span(zone(hourly), className="zone"), *labels]


def _label(hourly: Hourly, hour: int) -> str:
    time = clock_time(hourly, hour)
    if time is None:
        return f"{number(hour)} h"
    return f"{time:%H:%M}" if time.hour else f"{time.day} {time:%b}"
