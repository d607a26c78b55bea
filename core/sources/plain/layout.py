"""Which column of a table is which, and whether the table is long, wide or a list of stays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...concepts.answers import flag
from ...concepts.facts import FACTS, MOMENTS, PERSONAL_NAMES
from ...concepts.variables import VARIABLES, spelling_key
from ...errors import AtlasError
from ..cells import Cells
from ..grid import Grid
from .mapped_names import meaning_of
from .mapping import Mapping
from .names import IGNORE, Meaning, split_unit
from .times import SECONDS, are_day_numbers, are_times_of_day, joined_times
from .vague_columns import vague_role
from .vocabulary import ROLES

_RANK = {spelling: rank for rank, spelling in enumerate(ROLES)}
_TIME_ROLES = ("time", "date", "hours", "minutes", "days")
_TIME_OR_TICK = ("given", "administered", "collected", "taken", "sampled", "recorded")
QUALIFYING = ("specimen", "route", "concentration")
_LONG_ROLES = ("variable", "value", "unit", "comparator", "drug", "event_id", "abnormal_flag")


@dataclass(frozen=True)
class Layout:
    grid: Grid
    shape: str
    """long, wide, stays, or unread."""
    roles: dict[str, int]
    """The place of the column with each role."""
    measured: dict[int, Meaning]
    """The columns that each hold one variable, known or not, or one fact about the stay."""
    time_unit: str
    """Set when times count from admission."""
    why: str = ""
    """What an unread table lacks."""
    joins_times: bool = False
    """Set when a column of days goes with one of times of day."""
    at_admission: bool = False
    """Set for a study's table of one row a stay and no times."""
    by_patient: bool = False
    """Set for a table with no stay ids, if another says which stays each patient has."""
    numbered: bool = False
    """Set when the patient's id is a record number."""
    patients: dict[str, str] = field(default_factory=dict)
    """The id that such a number stands for, if another. Empty if it is that of several."""
    shelved: Sequence[Callable[[], Grid]] = ()
    """What fetches each part of a table that waits on a shelf. Its `grid` then has no rows."""

    @classmethod
    def of(cls, grid: Grid, mapping: Mapping) -> Layout:
        roles = _by_content(grid, _roles(grid.header, mapping), mapping)
        shape = _shape(roles)
        if why := _lacking(grid.header, roles, mapping):
            known = {r: p for r, p in roles.items() if r.endswith("_id") or r in _TIME_ROLES}
            return cls(grid, "unread", known, {}, "", why)
        if shape != "long":
            roles = {role: place for role, place in roles.items() if role not in _LONG_ROLES}
        if shape == "stays":
            roles = {
                role: place
                for role, place in roles.items()
                if role.endswith("_id") or role in QUALIFYING
            }
        twins = _twins(grid, roles)
        by_day = "time" in roles and not roles.keys().isdisjoint(("date", "days"))
        by_day = by_day and are_times_of_day(grid.columns[roles["time"]])
        grid, units = _without_units_row(grid, roles)
        measured = {}
        for place, name in enumerate(grid.header):
            meaning = _own_meaning(name, shape, mapping)
            wanted = shape != "long" or meaning.variable in (*FACTS, "weight", "height")
            wanted |= bool(meaning.new)
            wanted |= _lists_drugs(roles) and bool(meaning.variable)
            wanted &= not _labels_variables(name, grid.columns[place], mapping)
            if wanted and place not in (*roles.values(), *twins) and meaning.variable != IGNORE:
                measured[place] = replace(meaning, unit=meaning.unit or units[place])
        time_unit = _time_unit(grid.header, roles, units, mapping)
        joins = by_day and time_unit == ("" if "date" in roles else "days")
        patient = grid.header[roles["patient_id"]] if "patient_id" in roles else ""
        numbered = names_a_number(patient) or _means_a_number(patient, mapping)
        return cls(grid, shape, roles, measured, time_unit, joins_times=joins, numbered=numbered)

    def parts(self) -> Iterator[Layout]:
        if not self.shelved:
            yield self
        for fetch in self.shelved:
            yield replace(self, grid=fetch(), shelved=())

    def refuse_unlike_twins(self) -> None:
        for part in [] if self.why else self.parts():
            if not _twins(part.grid, self.roles):
                return

    @property
    def lists_drugs(self) -> bool:
        return _lists_drugs(self.roles)

    @property
    def names_dates(self) -> bool:
        """Whether the header says that the times are dates."""
        return "date" in self.roles or (
            "time" in self.roles and "date" in self.grid.header[self.roles["time"]].casefold()
        )

    def cells(self, role: str) -> Cells | None:
        return self.grid.columns[self.roles[role]] if role in self.roles else None

    def times(self) -> Cells | None:
        """Each row's time as typed, joined from a date and a time of day if need be."""
        if self.at_admission:
            admitted = (p for p, meaning in self.measured.items() if meaning.variable == "admitted")
            dates = map(self.grid.columns.__getitem__, admitted)
            return next(dates, Cells.repeated("0", len(self.grid)))
        time, day = self.cells("time"), self.cells("date" if "date" in self.roles else "days")
        if time is not None and day is not None and self.joins_times:
            return joined_times(day, time, counted="date" not in self.roles)
        order = _TIME_ROLES if not self.time_unit else ("time", "hours", "minutes", "days")
        return next((self.cells(role) for role in order if role in self.roles), None)

    def dated(self, mapping: Mapping) -> list[Cells]:
        """Every column that holds dates."""
        roles = [place for role, place in self.roles.items() if role in ("known_at", "end")]
        roles += [place for role, place in self.roles.items() if role in _TIME_ROLES]
        names = {*MOMENTS, *(fact.name for fact in mapping.own.facts_of_kind("time"))}
        moments = [place for place, meaning in self.measured.items() if meaning.variable in names]
        return [self.grid.columns[place] for place in roles + moments]


def is_header(row: list[str], mapping: Mapping) -> bool:
    """Whether the row names a stay or a patient, and something about it."""
    roles = _roles(row, mapping)
    return _names_a_stay(roles) and _says_more(row, roles, mapping)


def names_a_number(header: str) -> bool:
    return PERSONAL_NAMES.get(spelling_key(header)) == "record_number"


def _means_a_number(header: str, mapping: Mapping) -> bool:
    return mapping.meaning(header).variable == "record_number"


def _names_a_stay(roles: dict[str, int]) -> bool:
    return "stay_id" in roles or "patient_id" in roles


def _says_more(row: list[str], roles: dict[str, int], mapping: Mapping) -> bool:
    shape = _shape(roles)
    others = (name for place, name in enumerate(row) if place not in roles.values())
    return shape != "stays" or any(_own_meaning(name, shape, mapping).variable for name in others)


def _lists_drugs(roles: dict[str, int]) -> bool:
    return "drug" in roles and roles["drug"] == roles.get("variable")


def _by_content(grid: Grid, roles: dict[str, int], mapping: Mapping) -> dict[str, int]:
    """Settle the names that say too little: `Day`, `Given`, and a `Drug` with no `Variable`."""
    keys = list(map(spelling_key, grid.header))
    day = roles.get("date")
    if day is not None and keys[day] == "day" and are_day_numbers(grid.columns[day]):
        roles["days"] = roles.pop("date")
    if "days" in roles and keys[roles["days"]] != "day" and roles.keys() & {"hours", "minutes"}:
        del roles["days"]
    if "time" in roles and not are_times_of_day(grid.columns[roles["time"]]):
        roles.pop("days", None)
    for place, key in enumerate(keys):
        unclear = key in _TIME_OR_TICK and not mapping.stated(grid.header[place])
        if unclear and any(flag(text) >= 0 for text in grid.columns[place].distinct[:50]):
            roles = {"status": place} | {r: p for r, p in roles.items() if p != place}
        elif place not in roles.values() and roles.keys() & set(_TIME_ROLES):
            role = vague_role(key, grid.columns[place], roles)
            if role and not mapping.stated(grid.header[place]):
                roles.setdefault(role, place)
    if _lists_patients(grid, roles, mapping):
        del roles["variable"]
    drugs = "drug" in roles and "variable" not in roles and keys[roles["drug"]] != "text"
    # With no dose, another column such as `MIC` may say that the drugs were not given at all.
    given = roles.keys() & {"value", "route", "status"} or len(roles) == sum(map(bool, keys))
    if drugs and given and roles.keys() & set(_TIME_ROLES):
        roles["variable"] = roles["drug"]
    return roles


def _labels_variables(name: str, column: Cells, mapping: Mapping) -> bool:
    """A bare `name` is the patient's, unless most of what it holds are variables."""
    if spelling_key(name) != "name" or mapping.stated(name):
        return False
    known = [
        meaning_of(text, mapping).variable in VARIABLES for text in column.distinct[:50] if text
    ]
    return 2 * sum(known) > len(known)


def _lists_patients(grid: Grid, roles: dict[str, int], mapping: Mapping) -> bool:
    """Whether the `name` that was taken for a long table's variable is the patient's after all."""
    place = roles.get("variable")
    if place is None or roles.keys() & {"value", "drug"}:
        return False
    name = grid.header[place]
    if mapping.meaning(name).variable != "patient_name":
        return False
    # Beside unknown columns alone, one of those is more likely the value.
    others = [one for at, one in enumerate(grid.header) if at not in roles.values()]
    known = not others or any(mapping.meaning(one).variable for one in others)
    return known and not _labels_variables(name, grid.columns[place], mapping)


def _shape(roles: dict[str, int]) -> str:
    if "variable" in roles and ("value" in roles or _lists_drugs(roles)):
        return "long"
    return "wide" if roles.keys() & set(_TIME_ROLES) else "stays"


def _roles(header: list[str], mapping: Mapping) -> dict[str, int]:
    claims = []
    for place, name in enumerate(header):
        stated, key = mapping.stated(name), spelling_key(split_unit(name)[0])
        if stated and stated.variable in ROLES.values():
            claims.append((-1, place, stated.variable))
        elif not stated and key in ROLES:
            claims.append((_RANK[key], place, ROLES[key]))
        elif mapping.numbers_identify and _means_a_number(name, mapping):
            claims.append((len(_RANK) + (not stated), place, "patient_id"))
    roles = {role: place for _, place, role in sorted(claims, reverse=True)}
    # Beside a patient and a time, a bare `id` is more likely the row's own number.
    bare = (_RANK["id"], roles.get("stay_id"), "stay_id") in claims
    if bare and "patient_id" in roles and _shape(roles) != "stays":
        del roles["stay_id"]
    # Beside a dose, a `name` is more likely the patient's than a variable's.
    named = (_RANK["name"], roles.get("variable"), "variable") in claims
    ranks = (rank for rank, place, _ in claims if place == roles.get("value"))
    if named and next(ranks, -1) >= _RANK["dose"]:
        del roles["variable"]
    return roles


def _own_meaning(name: str, shape: str, mapping: Mapping) -> Meaning:
    """Outside the long table a `unit` is a ward, and a stay's `end` is its discharge."""
    key = spelling_key(name)
    if shape != "long" and not mapping.stated(name):
        name = "ward" if key == "unit" else "ended" if ROLES.get(key) == "end" else name
    return meaning_of(name, mapping)


def _lacking(header: list[str], roles: dict[str, int], mapping: Mapping) -> str:
    """Why the table cannot be read; empty if it can."""
    if not _names_a_stay(roles):
        return "no column with a stay id"
    if not _says_more(header, roles, mapping):
        return "no time column, and no known name"
    absent = {"variable", "value"} - roles.keys()
    others = {mapping.meaning(name).variable for name in header} - {"", *FACTS, *roles}
    half_long = _shape(roles) == "wide" and len(absent) == 1 and not others
    return f"no column {absent.pop()!r}, and no known name" if half_long else ""


def _twins(grid: Grid, roles: dict[str, int]) -> list[int]:
    """The columns that repeat one with a role, name and all."""
    keys, twins = list(map(spelling_key, grid.header)), []
    for place in roles.values():
        for other in (n for n, key in enumerate(keys) if key and key == keys[place] and n != place):
            if any(one != two for one, two in grid.columns[place].paired(grid.columns[other])[1]):
                raise AtlasError(f"{grid.name} has two columns named {grid.header[place]!r}.")
            twins.append(other)
    return twins


def _without_units_row(grid: Grid, roles: dict[str, int]) -> tuple[Grid, list[str]]:
    """A first row with no stay and no number gives each column's unit."""
    none = [""] * len(grid.header)
    if not len(grid) or "variable" in roles:
        return grid, none
    first = [column[0] for column in grid.columns]
    owner = first[roles.get("stay_id", roles.get("patient_id", 0))]
    numeric = (cell.replace(",", "").replace(".", "").isdigit() for cell in first)
    if spelling_key(owner) not in ("", "unit", "units") or any(numeric):
        return grid, none
    units = [split_unit(cell)[1] or cell.strip("-") for cell in first]
    return grid.take(np.arange(1, len(grid))), units


def _time_unit(header: list[str], roles: dict[str, int], units: list[str], mapping: Mapping) -> str:
    if "time" in roles:
        name = header[roles["time"]]
        stated = mapping.stated(name)
        unit = (stated.unit if stated else split_unit(name)[1]) or units[roles["time"]]
        days = "days" if "days" in roles and "date" not in roles else ""
        return unit.casefold() if unit.casefold() in SECONDS else days
    day = roles.get("date", roles.get("days"))
    if day is not None and roles.keys() & {"hours", "minutes"}:
        raise AtlasError(
            f"The column {header[day]!r} stands beside a count of hours or minutes. "
            "Join them into one time column, or map one of them to ignore with --mapping."
        )
    return next(
        (role for role in ("hours", "minutes", "days") if role in roles and "date" not in roles), ""
    )
