"""Volumes that were charted as a flow or over a period, as millilitres by the hour."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import spans, stay_time_key, text_column
from ..concepts.units import DAILY, HOURLY, HOURLY_PER_KG
from ..concepts.variables import INTAKES, of_kind
from ..records import BLOOD_OR_FEED, GIVEN_OVER, TIME

_VOLUMES = of_kind("volume")
_HOURS = {HOURLY: 1, HOURLY_PER_KG: 1, DAILY: 24}
_HOUR = pd.Timedelta(hours=1)


def flows_as_volumes(events: pd.DataFrame, usable: np.ndarray, stays: pd.DataFrame) -> pd.DataFrame:
    """Each flow times the hours it stands for. One per kilogram with no weight is left marked.

    An output's flow covers the time since the row before, and a pump's the time until the next.
    """
    detail = text_column(events, "detail")
    if not detail.categories.isin(list(_HOURS)).any():
        return events
    events = events.reset_index(drop=True)
    rows = events[usable & events.variable.isin(_VOLUMES)].sort_values("time", kind="stable")
    series = [rows.stay_id, rows.variable]
    # Rows of one moment, such as two drains, share their neighbours.
    moment = [*series, rows.time]
    before = rows.time.groupby(series).shift().groupby(moment).transform("min")
    after = rows.time.groupby(series).shift(-1).groupby(moment).transform("max")
    before, after = before.where(before < rows.time), after.where(after > rows.time)
    admitted = rows.stay_id.astype("str").map(
        stays.set_index(stays.stay_id.astype("str")).get("admitted", {})
    )
    before = before.fillna(admitted.astype(TIME).where(lambda start: start < rows.time))

    period = rows.detail.astype("str").map(_HOURS).astype("float64")
    pumped = rows.variable.isin(INTAKES) & (period == 1)
    end = rows.end.fillna(after.fillna(rows.time).where(pumped))
    hours = ((end - rows.time).fillna(rows.time - before) / _HOUR).fillna(period)
    kilograms = _weights(rows, events[usable]).where(rows.detail == HOURLY_PER_KG, 1)
    volume = (rows.value * kilograms * hours / period).dropna()

    value, ends, detail = events.value.copy(), events.end.copy(), detail.copy()
    value[volume.index], ends[volume.index], detail[volume.index] = volume, end[volume.index], None
    return events.assign(value=value, end=ends, detail=detail)


def _weights(rows: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """The latest weight at each row, or else the stay's first."""
    weights = events.loc[events.variable == "weight", ["stay_id", "time", "value"]]
    weights = weights.sort_values("time", kind="stable")
    latest, first = (
        pd.merge_asof(rows[["stay_id", "time"]], weights, on="time", by="stay_id", direction=way)
        for way in ("backward", "forward")
    )
    return latest.value.fillna(first.value).set_axis(rows.index)


def spread_volumes(events: pd.DataFrame, usable: np.ndarray, stays: pd.DataFrame) -> pd.DataFrame:
    """The usable rows, with a volume given over a period cut at each clock hour.

    No hour then counts what came later. The rows come in a cohort's order, which saves a copy.
    """
    value, time, end = (events[name].to_numpy() for name in ("value", "time", "end"))
    timed = np.flatnonzero(usable & (end > time))
    timed = timed[events.variable.array[timed].isin(_VOLUMES)]
    start, stop = time[timed].view("int64"), end[timed].view("int64")
    pieces = usable.astype("int64")
    pieces[timed] = counts = -(-stop // 3600) - start // 3600
    rows = np.repeat(np.arange(len(events)), pieces)
    cut = spans((np.cumsum(pieces) - pieces)[timed], counts)

    hour_start = spans(start // 3600, counts) * 3600
    start, stop = np.repeat(start, counts), np.repeat(stop, counts)
    piece_end = np.minimum(hour_start + 3600, stop)
    value, time, end = value[rows], time[rows], end[rows]
    lasted = piece_end - np.maximum(hour_start, start)
    value[cut] *= lasted / (stop - start)
    time[cut], end[cut] = piece_end.view(TIME), np.datetime64("NaT")

    owner = text_column(events, "stay_id").set_categories(stays.stay_id.astype("str").unique())
    order = np.argsort(stay_time_key(owner.codes[rows], time.view("int64")), kind="stable")
    cut_up: dict[str, Any] = {"value": value[order], "time": time[order], "end": end[order]}
    timed_fluid = (events.variable.array == "iv_fluid") & (
        text_column(events, "detail") != BLOOD_OR_FEED
    )
    if (infused := np.asarray(timed_fluid)[rows[cut]]).any():
        detail = text_column(events, "detail")[rows]
        cut_up["detail"] = _with_durations(detail, cut[infused], lasted[infused])[order]
    rest = (
        events.drop(columns=list(cut_up), errors="ignore").reset_index(drop=True).take(rows[order])
    )
    return rest.reset_index(drop=True).assign(**cut_up)


def _with_durations(detail: pd.Categorical, at: np.ndarray, seconds: np.ndarray) -> pd.Categorical:
    """So that a deadline within an hour can take its share of that hour's fluid."""
    distinct, which = np.unique(seconds, return_inverse=True)
    marks = pd.Index([f"{GIVEN_OVER}{one}" for one in distinct], dtype="str")
    words, codes = detail.categories.append(marks).unique(), detail.codes.astype("int32")
    codes[at] = words.get_indexer(marks)[which]
    return pd.Categorical.from_codes(codes, words, validate=False)
