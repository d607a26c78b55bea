"""Table 1: who the patients were, how ill on their first day, and how they fared."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from ..concepts.own import NOTHING_OWN, Own
from ..concepts.printing import shown_decimals, unit_text
from ..concepts.units import display_unit
from ..concepts.variables import VARIABLES
from ..outcomes import counted_deaths, deaths_in, recorded_places
from ..records import ADMISSION, Cohort
from ..scores.hourly import final
from ..scores.treatment import NOREPINEPHRINE_PER_UNIT, on_vasopressor
from ..wording import MISSING, decimals_for, number, percent
from .filters import stay_length
from .first_hours import ever_on_first_day, first_day_extreme

WORST = {
    "heart_rate": "highest",
    "map": "lowest",
    "temperature": "highest",
    "gcs": "lowest",
    "lactate": "highest",
    "creatinine": "highest",
    "bilirubin": "highest",
    "platelets": "lowest",
    "wbc": "highest",
}
_SUPPORTS = {
    "Invasive ventilation": ("ventilation",),
    "Vasopressor": tuple(NOREPINEPHRINE_PER_UNIT),
    "Dialysis": ("dialysis",),
}
_MOST_LEVELS = 5
_MOST_OWN_LEVELS = 10
_OWN = "Study"


@dataclass(frozen=True)
class Cell:
    known: int
    """How many stays have the value."""
    quartiles: tuple[float, ...] = ()
    """For a number."""
    count: int = 0
    """For a yes or no."""


@dataclass(frozen=True)
class Line:
    section: str
    label: str
    variable: str
    """Set for a measurement, whose unit the reader chooses."""
    cells: list[Cell]
    """All stays, then each group."""
    difference: float
    """The standardised mean difference, when there are two groups."""


def first_day(cohort: Cohort) -> pd.DataFrame:
    """One row a stay: its worst values and its supports, from hour 0 to hour 24."""
    hourly = final(cohort)
    supports = (
        hourly.was("ventilation", "invasive"),
        on_vasopressor(hourly),
        hourly.was("dialysis", "yes"),
    )
    wanted = WORST | dict.fromkeys(cohort.own.variables, "highest")
    worst = {name: first_day_extreme(hourly, name, which) for name, which in wanted.items()}
    given = (ever_on_first_day(hourly, support) for support in supports)
    return pd.DataFrame(worst | dict(zip(_SUPPORTS, given, strict=True)))


def baseline_table(
    summary: pd.DataFrame,
    day: pd.DataFrame | None,
    groups: dict[str, np.ndarray],
    recorded: set[str],
    own: Own = NOTHING_OWN,
    anchor: str = ADMISSION,
) -> list[Line]:
    """`recorded` are the source's variables: a support that it never charts is not "0%"."""
    lines = []
    studied = ((_OWN, label, "", one, flag) for label, one, flag in _own_rows(summary, day, own))
    rows = chain(_rows(summary, day, recorded, anchor), studied)
    for section, label, variable, values, is_flag in rows:
        numbers = values.to_numpy("float64", na_value=np.nan)
        known = ~np.isnan(numbers)
        if known.any():
            parts = [numbers[known], *(numbers[known & mask] for mask in groups.values())]
            cells = [_cell(part, is_flag) for part in parts]
            difference = (
                standardised_difference(parts[1], parts[2], is_flag) if len(parts) == 3 else np.nan
            )
            lines.append(Line(section, label, variable, cells, difference))
    return lines


def printed(lines: list[Line], stays: int, si: bool = False) -> pd.DataFrame:
    """`section`, `label`, the cells as text in `group0` and on, `difference` and `missing`."""
    rows, section = [], ""
    for line in lines:
        unit, factor = display_unit(line.variable, si) if line.variable else ("", 1.0)
        decimals = shown_decimals(line.variable, si) if line.variable else int("days" in line.label)
        if line.section == _OWN:
            decimals = decimals_for(*(value for cell in line.cells for value in cell.quartiles))
        unit = unit_text(unit)
        rows.append(
            {
                "section": line.section if line.section != section else "",
                "label": f"{line.label} ({unit})" if unit else line.label,
                **{f"group{n}": _text(cell, factor, decimals) for n, cell in enumerate(line.cells)},
                "difference": line.difference,
                "missing": stays - line.cells[0].known,
            }
        )
        section = line.section
    return pd.DataFrame(rows)


def standardised_difference(first: np.ndarray, second: np.ndarray, is_flag: bool) -> float:
    """The second mean less the first, over the root of their mean variance."""
    if min(len(first), len(second)) < 2:
        return np.nan
    spread = np.sqrt(np.mean([part.var(ddof=0 if is_flag else 1) for part in (first, second)]))
    return float((second.mean() - first.mean()) / spread) if spread else np.nan


def _cell(values: np.ndarray, is_flag: bool) -> Cell:
    if is_flag or not len(values):
        return Cell(len(values), count=int(values.sum()))
    return Cell(len(values), tuple(np.percentile(values, [25, 50, 75]).tolist()))


def _text(cell: Cell, factor: float, decimals: int) -> str:
    if not cell.known:
        return MISSING
    if not cell.quartiles:
        return f"{cell.count:,} ({percent(cell.count / cell.known, 1)})"
    low, median, high = (number(value * factor, decimals) for value in cell.quartiles)
    return f"{median} [{low}–{high}]"


def _rows(
    summary: pd.DataFrame, day: pd.DataFrame | None, recorded: set[str], anchor: str
) -> Iterator[tuple[str, str, str, pd.Series, bool]]:
    yield "Patients", "Age (years)", "", summary.age, False
    if (summary.age < 18).any():
        minor = (summary.age < 18).astype(float).where(summary.age.notna())
        yield "Patients", "Under 18, outside the scores' scope", "", minor, True
    yield "Patients", "Female", "", _is(summary.sex, "female"), True
    yield "Patients", "Chronic dialysis", "", summary.chronic_dialysis, True
    for source in summary.infection_source.value_counts().index[:_MOST_LEVELS]:
        yield (
            "Patients",
            f"Source of infection: {source}",
            "",
            _is(summary.infection_source, source),
            True,
        )
    first = "First day" if anchor == ADMISSION else f"First day from {anchor}"
    yield first, "SOFA (points)", "", summary.first_sofa, False
    if day is not None:
        for name, which in WORST.items():
            yield first, f"{VARIABLES[name].label}, {which}", name, day[name], False
        for label, variables in _SUPPORTS.items():
            if recorded.intersection(variables):
                yield first, label, "", day[label], True
    yield "Course", "Sepsis-3", "", summary.sepsis3, True
    yield "Course", "Septic shock", "", summary.septic_shock, True
    yield "Course", "Peak SOFA (points)", "", summary.peak_sofa, False
    ended = summary.stay_days.notna().any()
    length = summary.stay_days if ended else stay_length(summary)
    yield "Course", f"Length of {'stay' if ended else 'record'} (days)", "", length, False
    for label, died in _deaths(summary):
        yield "Course", label, "", pd.Series(died), True


def _own_rows(
    summary: pd.DataFrame, day: pd.DataFrame | None, own: Own
) -> Iterator[tuple[str, pd.Series, bool]]:
    def numbers(label: str, unit: str, values: pd.Series) -> tuple[str, pd.Series, bool]:
        if not unit and set(values.dropna().unique()) == {0, 1}:
            return f"{label}: 1", values, True
        return f"{label} ({unit_text(unit) or unit})" if unit else label, values, False

    for fact in own.facts.values():
        column = summary[fact.name]
        if fact.kind == "number":
            yield numbers(fact.label, fact.unit, column)
        elif fact.kind == "time":
            hours = column.sub(summary.admitted).dt.total_seconds() / 3600
            yield f"{fact.label} (hours after admission)", hours, False
        else:
            levels = sorted(column.value_counts().index[:_MOST_OWN_LEVELS])
            yield from ((f"{fact.label}: {level}", _is(column, level), True) for level in levels)
            if column.nunique() > len(levels):
                yield f"{fact.label}: any other", 1 - _is(column, *levels), True
    if day is not None:
        for name, one in own.variables.items():
            yield numbers(f"{one.label}, first day's highest", one.unit, day[name])


def _is(column: pd.Series, *values: str) -> pd.Series:
    return column.isin(values).astype(float).where(column.notna())


def _deaths(summary: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Where no survivor is on record, the share is of all stays, or it would be of the dead."""
    places = recorded_places(summary)
    for deaths in (deaths_in(summary, place) for place in reversed(places)):
        yield f"Died {deaths.where}", deaths.died
    if not places and (died := (deaths := counted_deaths(summary)).died == 1).any():
        yield f"Known to have died {deaths.where}", died
