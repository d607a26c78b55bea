"""What an hourly table cannot hold, a row for each event: cultures, susceptibilities and doses."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES
from ..records import Cohort
from ..scores.conventions import BEDSIDE
from ..scores.readings import clock_hour

_CULTURES = ("blood_culture", "other_culture")
_VERDICTS = {
    "susceptible_to": "susceptible",
    "intermediate_to": "intermediate",
    "resistant_to": "resistant",
    "mic": "mic",
}
_DOSES = {
    "antibiotic": "dose",
    "antibiotic_order": "order",
    "drug_rate": "infusion",
    "drug_level": "level",
}


def cultures(cohort: Cohort) -> pd.DataFrame:
    """A row for each result of a specimen. It is "pending" only if it has no other."""
    rows = _events(cohort, _CULTURES)
    result = rows.text.fillna("pending")
    specimen = [rows[name] for name in ("stay_id", "variable", "time", "detail")]
    awaited = result == "pending"
    kept = ~awaited | awaited.groupby(specimen, dropna=False).transform("all")
    blood = rows.variable == "blood_culture"
    table = _timed(cohort, rows, blood=blood, specimen=rows.detail, result=result)
    return table[kept.astype(bool)].reset_index(drop=True)


def susceptibilities(cohort: Cohort) -> pd.DataFrame:
    """The time is that of the specimen."""
    rows = _events(cohort, _VERDICTS)
    said = {"result": _words(rows.variable, _VERDICTS), "comparator": _comparators(rows)}
    mic = rows.value.where(rows.variable == "mic")
    return _timed(cohort, rows, organism=rows.detail, drug=rows.text, **said, mic=mic)


def doses(cohort: Cohort) -> pd.DataFrame:
    """Of antibiotics, by any route, with their orders and levels."""
    rows = _events(cohort, _DOSES)
    unit = _words(rows.variable, {name: VARIABLES[name].unit for name in _DOSES})
    return _timed(
        cohort,
        rows,
        kind=_words(rows.variable, _DOSES),
        drug=rows.text,
        route=rows.detail,
        comparator=_comparators(rows),
        value=rows.value,
        unit=unit.where(rows.value.notna()),
        **_moment(cohort, rows, "end", "end_offset"),
    )


def own_measurements(cohort: Cohort) -> pd.DataFrame:
    rows = _events(cohort, cohort.own.variables)
    unit = _words(rows.variable, {name: one.unit for name, one in cohort.own.variables.items()})
    measured = {"comparator": _comparators(rows), "value": rows.value, "unit": unit}
    return _timed(cohort, rows, variable=rows.variable, **measured)


def offsets(times: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """In hours, and exact to the second."""
    return ((times - starts) / np.timedelta64(1, "h")).round(4)


def _events(cohort: Cohort, variables: Collection[str]) -> pd.DataFrame:
    events = cohort.events
    seen = events.convention.isna() | (events.convention == BEDSIDE.name)
    rows = events[events.variable.isin(list(variables)) & seen].reset_index(drop=True)
    texts = dict.fromkeys(("stay_id", "variable", "text", "detail"), "str")
    return rows.assign(stay=rows.stay_id.cat.codes).astype(texts)


def _timed(cohort: Cohort, rows: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """`hour` is the row of the hourly table that covers the event, or negative before its first."""
    start, time = (
        clock_hour(times.view("int64"))
        for times in (cohort.starts.to_numpy()[rows.stay], rows.time.to_numpy())
    )
    first = {"stay_id": rows.stay_id, "hour": time - start}
    when = _moment(cohort, rows, "time", "offset")
    return pd.DataFrame(first | when | columns | _moment(cohort, rows, "known_at", "known_offset"))


def _moment(cohort: Cohort, rows: pd.DataFrame, name: str, offset: str) -> dict[str, object]:
    """A source with offsets only has no times."""
    dated = (cohort.stays.clock != "none").to_numpy()[rows.stay]
    hours = offsets(rows[name].to_numpy(), cohort.starts.to_numpy()[rows.stay])
    return {name: rows[name].where(dated), offset: hours}


def _words(column: pd.Series, words: dict) -> pd.Series:
    return column.map(words).astype("str")


def _comparators(rows: pd.DataFrame) -> pd.Series:
    return _words(rows.comparator, {-1: "<", 1: ">"})
