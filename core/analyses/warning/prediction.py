"""The risk, the marks and their reasons, as a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...records import Cohort, Stays
from ...scores.checks import CHECKS, cannot_run
from ...scores.hourly import as_known
from ...scores.recent import critical_flags
from .events import EVENTS
from .marking import marks
from .model import Model
from .reasons import WORDS, ranked_words


def predict(model: Model, cohort: Cohort, last_only: bool) -> pd.DataFrame:
    hourly = as_known(cohort)
    rows = hourly.last_rows if last_only else np.arange(len(hourly))
    found = marks(hourly, model)
    return (
        hourly.rows[["stay_id", "hour"]]
        .iloc[rows]
        .reset_index(drop=True)
        .assign(
            risk=found.risk[rows],
            marked=found.marked[rows].astype("int8"),
            critical=_names(critical_flags(hourly), rows),
            checks=_names(found.checks, rows),
            warned=found.causes.warning.to_numpy()[rows].astype("int8"),
            marked_by=_names(found.causes, rows),
            reasons=_joined(ranked_words(model, hourly, rows), WORDS),
        )
    )


def notes(model: Model, cohort: Stays) -> list[str]:
    found = [
        f"The model saw few cases of {EVENTS[kind]}, so the risk may be far too low."
        for kind in model.scarce_events
    ]
    lacked = [cannot_run(variables) for variables in cohort.recorded.values()]
    for name, title in CHECKS.items():
        if reasons := [one[name] for one in lacked if name in one and name != "cover_unknown"]:
            where = "the source has" if len(lacked) == 1 else "some hospitals have"
            found.append(
                f'The check "{title}" cannot run where {where} no {max(reasons, key=len)}.'
            )
    return found


def _names(held: pd.DataFrame, rows: np.ndarray) -> pd.Series:
    places = np.where(held.to_numpy()[rows], np.arange(held.shape[1]), -1)
    return _joined(places, list(held.columns))


def _joined(places: np.ndarray, words: Sequence[str]) -> pd.Series:
    """Each row's words, by their places, where -1 stands for none."""
    packed = np.ascontiguousarray(places, "int8").view(f"V{places.shape[1]}").ravel()
    _, first, kind = np.unique(packed, return_index=True, return_inverse=True)
    texts = [";".join(words[at] for at in places[row] if at >= 0) for row in first]
    return pd.Series(np.array(texts, object)[kind], dtype="str")
