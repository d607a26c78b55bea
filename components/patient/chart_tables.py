"""The numbers behind the patient's chart, for the window of time that it shows."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from core.scores.hourly import Hourly
from core.scores.sofa import ORGANS, sofa

from ..theme import ORGAN_LABELS
from .lanes import Lane
from .panel import Line

Rows = dict[str, np.ndarray]
_TEXTS = ("Row", "Series", "State", "Unit")
_NUMBERS = ("Hour", "Until hour", "Value", "Interval from", "Interval to")
_ORDER = ["Row", "Series", "Hour", "Until hour", "State", "Value", "Unit", *_NUMBERS[3:]]


def sofa_table(
    hourly: Hourly, overlay: Sequence[Line], window: tuple[float, float]
) -> pd.DataFrame:
    scores = sofa(hourly)
    lines = [Line(ORGAN_LABELS[organ], hourly.hour, scores[f"sofa_{organ}"]) for organ in ORGANS]
    lines += [Line("Total", hourly.hour, scores.sofa), *overlay]
    return _joined([_line_rows("SOFA", "points", line, window) for line in lines])


def lanes_table(lanes: Iterable[Lane], window: tuple[float, float]) -> pd.DataFrame:
    parts = []
    for lane in lanes:
        if track := lane.track:
            parts += [_line_rows(lane.title, track.unit, line, window) for line in track.lines]
        elif spans := lane.within(window):
            starts, ends = np.array([(span.start, span.end) for span in spans], float).T
            states = [span.label for span in spans]
            parts.append(
                _rows(starts, {"Row": lane.title, "Until hour": ends, "State": states}),
            )
    return _joined(parts)


def _line_rows(title: str, unit: str, line: Line, window: tuple[float, float]) -> Rows:
    hours, values = np.asarray(line.hours, float), np.asarray(line.values, float)
    shown = (hours >= window[0]) & (hours <= window[1]) & ~np.isnan(values)
    numbers = {"Value": values, "Interval from": line.low, "Interval to": line.high}
    known = {name: np.asarray(all_)[shown] for name, all_ in numbers.items() if all_ is not None}
    series = {} if line.name == title else {"Series": line.name}
    return _rows(hours[shown], {"Row": title, "Unit": unit, **series, **known})


def _rows(hours: np.ndarray, given: dict[str, ArrayLike]) -> Rows:
    """Arrays, since a frame for each of thirty lanes would slow the page."""
    blank: dict[str, ArrayLike] = {**dict.fromkeys(_TEXTS, ""), **dict.fromkeys(_NUMBERS, np.nan)}
    cells = blank | given | {"Hour": hours}
    return {name: np.broadcast_to(value, len(hours)) for name, value in cells.items()}


def _joined(parts: list[Rows]) -> pd.DataFrame:
    columns = {
        name: np.concatenate([part[name] for part in parts] or [np.empty(0)]) for name in _ORDER
    }
    unused = [name for name in ("Until hour", *_NUMBERS[3:]) if np.isnan(columns[name]).all()]
    unused += [name for name in ("Series", "State") if not any(columns[name])]
    return pd.DataFrame({name: cells for name, cells in columns.items() if name not in unused})
