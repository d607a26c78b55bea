"""Breathing support from oxygen devices and ventilator modes, as each convention reads them."""

import numpy as np
import pandas as pd

from ...records import ROOM_AIR
from ...report import ImportReport
from ..raw import events_of, first_match, held_until_next, matches, relabelled, understood
from .items import ITEMS

_LONGEST_SILENCE_HOURS = 14
_MOMENT = ["key", "time"]


def charted_ventilation(
    notes: pd.DataFrame, flows: pd.DataFrame, report: ImportReport
) -> list[pd.DataFrame]:
    devices, modes = (_labelled(notes, n, report) for n in ("oxygen_device", "ventilator_mode"))
    return [_at_the_bedside(devices, modes), _mimic_code_episodes(devices, modes, flows)]


def _labelled(notes: pd.DataFrame, note: str, report: ImportReport) -> pd.DataFrame:
    rows = notes[notes.note == note]
    state = relabelled(rows.value, first_match(ITEMS[note])).astype("str")
    understood(state, rows.value, "ventilation", report)
    return rows.assign(state=state)


def _first_of_each_moment(rows: pd.DataFrame, precedence: list[str]) -> pd.DataFrame:
    rank = pd.Index(precedence).get_indexer(pd.Index(rows.state)) % (len(precedence) + 1)
    return rows.take(np.lexsort((rank, rows.time, rows.key))).drop_duplicates(_MOMENT)


def _at_the_bedside(devices: pd.DataFrame, modes: pd.DataFrame) -> pd.DataFrame:
    """A mask overrides a mode, since one machine serves both. A tracheostomy alone says nothing,
    but it makes a mode that could be either kind invasive.
    """
    through_neck = devices[devices.state == "tracheostomy"]
    either = modes[modes.state == "either"].merge(through_neck[_MOMENT].drop_duplicates())
    devices = devices.drop(through_neck.index)
    devices = devices.assign(state=devices.state.replace("trach_mask", "oxygen"))
    tubes = devices[devices.state == "invasive"].assign(state="tube")
    clear = modes[modes.state.isin(["invasive", "noninvasive"])]
    rows = pd.concat([tubes, devices, clear, either.assign(state="invasive")], ignore_index=True)
    precedence = ["tube", "noninvasive", "invasive", "high_flow", "oxygen", "none"]
    rows = _first_of_each_moment(rows, precedence)
    # A device without a known name still ends the one before it.
    rows = rows.assign(
        text=rows.state.replace({"tube": "invasive", "none": ROOM_AIR}),
        end=held_until_next(rows, ["key"], pd.Timedelta(hours=_LONGEST_SILENCE_HOURS)),
    )
    return events_of(
        rows[rows.text.notna()], variable="ventilation", value=np.nan, convention="bedside"
    )


def _mimic_code_episodes(
    devices: pd.DataFrame, modes: pd.DataFrame, flows: pd.DataFrame
) -> pd.DataFrame:
    """Invasive episodes. A device counts only with a flow, and a tracheostomy overrides a mode."""
    devices = devices.merge(flows[_MOMENT].drop_duplicates())
    devices = devices.assign(state=devices.state.replace("trach_mask", "tracheostomy"))
    modes = modes.assign(state=modes.state.mask(matches(modes.value, "^ambient"), "invasive"))
    rows = pd.concat([devices, modes[~modes.state.isin(["either", "idle"])]], ignore_index=True)
    rows = rows[rows.state.notna()]
    precedence = ["tracheostomy", "invasive", "noninvasive", "high_flow", "oxygen", "none"]
    rows = _first_of_each_moment(rows, precedence)

    silence = rows.time.dt.floor("h").diff(-1) <= -pd.Timedelta(hours=_LONGEST_SILENCE_HOURS)
    followed = (rows.key == rows.key.shift(-1)) & ~silence
    closes = ~followed | (rows.state != rows.state.shift(-1))
    opens = closes.shift(1, fill_value=True)
    end = rows.time.shift(-1).where(followed, rows.time)[closes].to_numpy()
    episodes = rows[opens].assign(end=end)
    episodes = episodes[~closes[opens] & (episodes.state == "invasive")]
    return events_of(
        episodes, variable="ventilation", value=np.nan, text="invasive", convention="mimic-code"
    )
