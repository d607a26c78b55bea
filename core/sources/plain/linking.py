"""Tables name their patients by an id or by a record number. One is never taken for the other."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ...concepts.answers import is_missing
from ...report import ImportReport
from ..options import AmbiguityError
from .layout import Layout, names_a_number
from .mapping import Mapping


def linked(layouts: list[Layout], mapping: Mapping, report: ImportReport) -> list[Layout]:
    """With the patient id that each record number stands for, where some table gives both."""
    tables = [one for one in layouts if not one.why]
    if len(tables) < 2 or not any(map(_numbers, tables)):
        return layouts
    ids, of_stay = set[str](), dict[str, str]()
    for table in (one for one in tables if not _by_number(one)):
        ids |= _values(table, _key(table, tables))
        of_stay.update(sorted(_pairs(table, *map(table.roles.get, ("stay_id", "patient_id")))))
    owners: dict[str, set[str]] = defaultdict(set)
    for table in tables:
        by_stay = _by_number(table)
        beside = table.roles.get("stay_id" if by_stay else "patient_id")
        for place in _numbers(table):
            for number, owner in _pairs(table, place, beside):
                owners[number].update(filter(None, [of_stay.get(owner) if by_stay else owner]))
    _question(tables, ids, set(owners), mapping, report)
    # A number that is somebody else's id by chance must not read the same.
    patients = {one: f"record {one}" for one in ids if not owners.get(one)}
    patients |= {one: min(all_) if len(all_) == 1 else "" for one, all_ in owners.items() if all_}
    return [replace(one, patients=patients) if _by_number(one) else one for one in layouts]


def _question(
    tables: list[Layout], ids: set[str], tied: set[str], mapping: Mapping, report: ImportReport
) -> None:
    """Each table that has one id and no more must fit the others by its own kind."""
    alone = [one for one in tables if "stay_id" not in one.roles and not _beside(one)]
    others = [one for one in tables if not any(one is each for each in alone)]
    known = {v for one in others if not _by_number(one) for v in _values(one, _key(one, tables))}
    numbers = {v for one in tables for place in _numbers(one) for v in _values(one, place)}
    for table in alone:
        place = table.roles["patient_id"]
        values, header = _values(table, place), table.grid.header[place]
        if table.numbered:
            fitting = values & tied
            doubtful = not tied and not values.isdisjoint(ids)
        else:
            fitting = values & known
            trusted = fitting and mapping.stated(header)
            doubtful = not trusted and len(fitting) < len(values & numbers)
        if doubtful:
            kind = "another kind of id" if table.numbered else "record numbers"
            raise AmbiguityError(
                f"The column {header!r} of {table.grid.name} has values that another table gives "
                f"as {kind}, so they may be other patients'. If both columns hold record numbers, "
                "the one that is not named so must be said to mean record_number. Say that with "
                "--mapping. If they differ in kind, give the table of stays both ids.",
                "mapping",
            )
        if table.by_patient and values and not fitting:
            report.note(f"No {header!r} of {table.grid.name} is that of a stay's patient.")


def _key(table: Layout, tables: list[Layout]) -> int | None:
    """The column by which other tables may name this one's patients."""
    both = any(one.roles.keys() >= {"stay_id", "patient_id"} for one in tables)
    return table.roles.get("patient_id", None if both else table.roles.get("stay_id"))


def _beside(table: Layout) -> list[int]:
    """The columns of record numbers that stand beside the patient's id."""
    return [at for at, meaning in table.measured.items() if meaning.variable == "record_number"]


def _by_number(table: Layout) -> bool:
    return table.numbered and not _beside(table)


def _numbers(table: Layout) -> list[int]:
    place = table.roles.get("patient_id")
    if place is not None and (_by_number(table) or names_a_number(table.grid.header[place])):
        return [place, *_beside(table)]
    return _beside(table)


def _values(table: Layout, place: int | None) -> set[str]:
    return {value for value, _ in _pairs(table, place, place)}


def _pairs(table: Layout, one: int | None, other: int | None) -> Iterator[tuple[str, str]]:
    if one is not None and other is not None:
        for part in table.parts():
            pairs = part.grid.columns[one].paired(part.grid.columns[other])[1]
            yield from (pair for pair in pairs if not any(map(is_missing, pair)))
