"""One row a stay, from the facts that its rows state."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ...concepts.facts import FACTS
from ...records import OFFSET_ORIGIN, TIME
from ..cells import Cells
from .rows import Rows
from .times import NEVER

END_ASSUMED = "end assumed"
"""The `detail` of a support that is taken to hold for some hours after it was seen."""
_DAY = 86400
_AFTERWARDS = ("born", "died_at", "ended")


def describe_stays(
    rows: Rows, stay: np.ndarray, ids: list[str], own_facts: Collection[str] = ()
) -> pd.DataFrame:
    """`rows` are in order of stay and time, so the last word on each fact holds."""
    count, time = len(ids), rows["time"]
    is_fact = rows.having("variable", *FACTS, *own_facts)
    said, when = _last_words(rows.take(is_fact), stay[is_fact], count)
    timed = (time != NEVER) & ~rows.having("variable", *_AFTERWARDS, *own_facts)
    first = -_highest(stay[timed], -time[timed], count)
    last = _highest(stay[timed], time[timed], count)
    clock = _greatest_text(rows["clock"], stay, ~rows.having("variable", "born"), count)

    first = np.where(clock == "none", int(OFFSET_ORIGIN.timestamp()), first)
    admitted = np.where(when["admitted"] != NEVER, when["admitted"], first)
    outcome, ended = _ending(said, when, admitted, np.maximum(last, admitted))
    lived = np.where(when["died_at"] != NEVER, np.maximum(when["died_at"], admitted), np.nan)
    # A death with only a date reads as midnight, which can lie before the stay's own end.
    lived = np.where((outcome == "died") & (when["died_at"] % _DAY == 0), ended, lived)
    survival = _either(said["survival_days"], (lived - admitted) / _DAY)
    # A study table's only time is that of its values, so its stated length says when death came.
    undated = (outcome == "died") & (when["ended"] == NEVER) & (ended == admitted)
    survival = _either(survival, np.where(undated, said["stay_days"], np.nan))
    age = _birthdays(np.where(clock == "none", NEVER, when["born"]), admitted)
    # A transfer after the last measurement shows that the stay went on; an end foreseen does not.
    foreseen = rows.having("variable", "antibiotic_order") | rows.having("detail", END_ASSUMED)
    reach = np.maximum(time, rows["end"])
    shown = _highest(stay[~is_fact], np.where(foreseen, time, reach)[~is_fact], count)
    shown = np.maximum(shown, last)
    differs = shown != _highest(stay[~is_fact], reach[~is_fact], count)
    watched = np.where(differs & (ended == NEVER), shown, NEVER)
    stated = {name: said[name] for name, fact in FACTS.items() if fact.kind != "moment"}
    return pd.DataFrame(
        stated
        | {
            "stay_id": ids,
            "patient_id": _greatest_text(
                rows["patient_id"], stay, rows["patient_id"].filled, count
            ),
            "admitted": admitted.view(TIME),
            "ended": ended.view(TIME),
            "watched_until": watched.view(TIME),
            "clock": clock,
            "outcome": outcome,
            "age": _either(said["age"], np.where(age >= 0, age, np.nan)),
            "survival_days": survival,
        }
    )


def _last_words(
    facts: Rows, stay: np.ndarray, count: int
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """For each fact and stay, what was last said and when."""
    said, when = {}, {}
    codes = {name: code for code, name in enumerate(facts["variable"].distinct)}
    for name, fact in FACTS.items():
        rows = np.flatnonzero(facts["variable"].codes == codes.get(name, -1))
        rows = rows[np.diff(stay[rows], append=-1) != 0]
        worded = fact.kind in ("text", "word")
        said[name] = np.full(count, None, object) if worded else np.full(count, np.nan)
        if worded:
            said[name][stay[rows]] = facts["text"].take(rows).strings()
        else:
            said[name][stay[rows]] = 1.0 if fact.kind == "moment" else facts["value"][rows]
        when[name] = np.full(count, NEVER)
        when[name][stay[rows]] = facts["time"][rows]
    return said, when


def _ending(
    said: dict[str, np.ndarray], when: dict[str, np.ndarray], admitted: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    outcome = said["outcome"].copy()
    outcome[pd.isna(outcome) & (said["icu_death"] == 0)] = "discharged"
    outcome[said["icu_death"] == 1] = "died"
    ended = np.maximum(when["outcome"], when["icu_death"])
    ended = np.where(when["ended"] != NEVER, when["ended"], ended)
    death = when["died_at"]
    open_ = (ended == NEVER) & pd.isna(outcome)
    # A death weeks after an open record's last row says little about how that stay ended.
    died_here = np.where(open_, death <= last + 2 * _DAY, (death != NEVER) & (death <= ended))
    died_here &= said["died_at"] == 1
    outcome[died_here] = "died"
    ended = np.where(open_ & died_here & (death != NEVER), np.maximum(death, last), ended)
    ended = np.where((ended == NEVER) & (pd.notna(outcome) | (said["ended"] == 1)), last, ended)
    return outcome, np.where(ended == NEVER, NEVER, np.maximum(ended, admitted))


def _birthdays(born: np.ndarray, admitted: np.ndarray) -> np.ndarray:
    if (born == NEVER).all():
        return np.full(len(born), np.nan)
    then, now = (pd.DatetimeIndex(moments.view(TIME)) for moments in (born, admitted))
    still_ahead = now.month * 32 + now.day < then.month * 32 + then.day
    return np.asarray(now.year - then.year - still_ahead, "float64")


def _highest(stay: np.ndarray, numbers: np.ndarray, count: int) -> np.ndarray:
    highest = np.full(count, NEVER)
    if len(stay):
        starts = np.append(0, np.flatnonzero(stay[1:] != stay[:-1]) + 1)
        highest[stay[starts]] = np.maximum.reduceat(numbers, starts)
    return highest


def _greatest_text(cells: Cells, stay: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    cells = cells.take(among).compact()
    order = np.argsort(cells.distinct)
    best = np.maximum(_highest(stay[among], np.argsort(order).take(cells.codes), count), -1)
    return np.array([*(cells.distinct[code] or None for code in order), None], object)[best]


def _either(stated: np.ndarray, derived: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(stated), derived, stated)
