"""The reading that decided each organ's SOFA, and what a reader must know about it."""

import numpy as np
import pandas as pd

from ..concepts.bands import points
from ..concepts.variables import VARIABLES
from ..records import TIME
from .covering import pick
from .hourly import Hourly
from .oxygenation import gas_details
from .parts import Part
from .pressure import WORKED_OUT
from .sofa import DERIVED, WINDOW_HOURS, organ_parts

_NOTHING_NEWER = {"pf_ratio": "no newer gas has an FiO2", "gcs": "no newer one can be scored"}


def sofa_evidence(hourly: Hourly, organ: str) -> pd.DataFrame:
    """For each row: score, variable, label, value, comparator, unit, time, held and note."""
    parts = organ_parts(hourly, organ, WINDOW_HOURS)
    best = np.nan_to_num([part.score for part in parts], nan=-1).argmax(axis=0)
    frames = [_evidence(hourly, part, np.flatnonzero(best == at)) for at, part in enumerate(parts)]
    return pd.concat(frames).sort_index()


def gas_evidence(hourly: Hourly) -> pd.DataFrame:
    """For each row, of the gas that decided respiration: `pao2`, `fio2` and the `support` then."""
    (part,) = organ_parts(hourly, "respiration", WINDOW_HOURS)
    return gas_details(hourly).reindex(part.deciding).reset_index(drop=True)


def _evidence(hourly: Hourly, part: Part, rows: np.ndarray) -> pd.DataFrame:
    readings, deciding = part.readings, part.deciding[rows]
    held, at_least = (
        np.broadcast_to(mark, len(hourly))[rows] for mark in (part.held, part.at_least)
    )
    value = pick(readings.value, deciding) if part.value is None else part.value[rows]
    variable = VARIABLES.get(part.variable)
    label, unit = (variable.label, variable.unit) if variable else DERIVED[part.variable]
    notes = {
        "at least: the dose is not recorded": at_least & np.isnan(value),
        "at least: no weight is recorded": at_least & ~np.isnan(value),
        **_own_notes(hourly, part, rows),
        _NOTHING_NEWER.get(part.variable, "nothing newer"): held,
    }
    said = [
        "; ".join(note for note, applies in notes.items() if applies[at]) for at in range(len(rows))
    ]
    evidence = {
        "score": part.score[rows],
        "variable": part.variable,
        "label": label,
        "value": value,
        "comparator": pick(readings.comparator, deciding, 0),
        "unit": np.where(at_least, unit.replace("/kg", ""), unit),
        "time": pick(readings.time.view(TIME), deciding, "NaT"),
        "held": held,
        "note": [
            note or ("not measured" if at < 0 else "")
            for note, at in zip(said, deciding, strict=True)
        ],
    }
    return pd.DataFrame(evidence, index=rows)


def _own_notes(hourly: Hourly, part: Part, rows: np.ndarray) -> dict[str, np.ndarray]:
    deciding = part.deciding[rows]
    marked = pick(part.readings.text, deciding, 0)
    match part.variable:
        case "gcs" if hourly.convention.looks_behind_sedation:
            sedated = hourly.was("sedated", "yes")[rows]
            # One taken after the sedation stopped, earlier in this hour, is not from before it.
            since = pick(part.readings.hour, deciding, 0) < hourly.clock[rows]
            since |= np.asarray(hourly.state("sedated") == "yes")[rows]
            return {
                "not assessable under sedation": sedated & (deciding < 0),
                "estimated from the motor score, with a tube": marked == 1,
                "from before sedation": sedated & since & (deciding >= 0),
            }
        case "map":
            return {"worked out from systolic and diastolic": marked == WORKED_OUT}
        case "pf_ratio":
            ventilated = points("sofa", "pf_ratio_supported", pick(part.readings.value, deciding))
            return {"at most 2: not ventilated at that gas": ventilated > part.score[rows]}
    return {}
