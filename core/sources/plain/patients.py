"""Rows that name a patient but no stay find their stay by time."""

import numpy as np
import pandas as pd

from ...concepts.facts import FACTS
from ...concepts.variables import VARIABLES
from ..raw import INFECTION_LOOK_BACK, LOOK_BACK
from .rows import Rows
from .times import NEVER

_LASTING = [name for name, v in VARIABLES.items() if v.group in ("infection", "body")]
_CARRIED = [name for name, v in VARIABLES.items() if v.group in ("lab", "gas", "infection")]


def attach(loose: Rows, stays: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a loose row's place and a stay's place. A patient's facts go to every stay."""
    pairs = candidates(loose, stays)
    chosen = pd.concat([pairs[pairs.fact], by_time(pairs[~pairs.fact])])
    return chosen.row.to_numpy(), chosen.stay.to_numpy()


def candidates(loose: Rows, stays: pd.DataFrame) -> pd.DataFrame:
    """Each `row` with each `stay` of its patient. Times are in seconds."""
    rows = pd.DataFrame(
        {
            "row": np.arange(len(loose)),
            "patient_id": loose["patient_id"].strings(),
            "time": loose["time"],
            "fact": loose.having("variable", *FACTS),
            "carried": loose.having("variable", *_CARRIED),
            "reach": np.where(
                loose.having("variable", *_LASTING),
                INFECTION_LOOK_BACK.total_seconds(),
                LOOK_BACK.total_seconds(),
            ),
        }
    )
    ended = stays.ended.to_numpy().view("int64")
    windows = pd.DataFrame(
        {
            "stay": np.arange(len(stays)),
            "patient_id": stays.patient_id,
            "admitted": stays.admitted.to_numpy().view("int64"),
            "ended": np.where(ended == NEVER, np.iinfo("int64").max, ended),
        }
    )
    return rows.astype({"patient_id": "str"}).merge(windows.astype({"patient_id": "str"}))


def by_time(events: pd.DataFrame) -> pd.DataFrame:
    """Those of the candidates in which the row joins the stay."""
    near = (events.time >= events.admitted - events.reach) & (events.time <= events.ended)
    events = events[near]
    # The stay under way comes first, and among several the one that began nearest.
    since = events.time - events.admitted
    events = events.assign(early=since < 0, gap=since.abs()).sort_values(["early", "gap", "stay"])
    # Results and antibiotics from shortly before a readmission still count, as in a database.
    return events[~events.duplicated("row") | (events.early & events.carried)]
