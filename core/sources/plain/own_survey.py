"""What only a whole source shows of a study's own data: a fact's kind, and an unstated unit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from ...concepts.answers import is_missing
from ...concepts.own import Declared, OwnFact
from ...errors import AtlasError
from ..cells import Cells
from ..numbers import read_numbers
from .declarations import UNDECIDED
from .layout import Layout
from .mapping import Mapping
from .times import EITHER_ORDER, LOCAL, UTC, read_times

_NEARLY_ALL = 0.9
_ENOUGH_PATIENTS = 20


def surveyed(mapping: Mapping, layouts: list[Layout]) -> Mapping:
    """With each declaration complete."""
    declared = {}
    for one in mapping.own.declared:
        owners, values, units = set[str](), Counter[str](), Counter[str]()
        needed = isinstance(one, OwnFact) or not one.unit
        for owner, value, unit in _mentions(one.name, layouts, mapping) if needed else ():
            value = value.reworded(partial(mapping.word, one.name))
            said = ~value.each(is_missing, bool)
            owners.update(owner.take(said).compact().distinct)
            values.update(value.take(said).counted())
            units.update(unit.take(said).counted())
        texts = Cells.of(values)
        if isinstance(one, OwnFact):
            if one.kind == UNDECIDED:
                one = replace(one, kind=_kind(texts, np.array(list(values.values()), "int64")))
            _refuse_identifiers(one, len(owners), texts)
        if one.kind == "text":
            mapping = mapping.spelt_alike(one.name, values)
        declared[one.name] = replace(one, unit=_unit(one, texts, units, mapping))
    return replace(mapping, declared=declared)


def _mentions(name: str, layouts: list[Layout], mapping: Mapping) -> Iterator[list[Cells]]:
    """The owner, value and unit of each cell under that name."""
    for layout in (part for table in layouts for part in table.parts()):
        columns, size = layout.grid.columns, len(layout.grid)
        if layout.why:
            continue
        owner = columns[layout.roles.get("patient_id", layout.roles.get("stay_id", 0))]
        for place, meaning in layout.measured.items():
            if meaning.variable == name:
                yield [owner, columns[place], Cells.repeated(meaning.unit, size)]
        names, values, units = map(layout.cells, ("variable", "value", "unit"))
        if names is not None and values is not None:
            rows = names.each(lambda text: mapping.meaning(text).variable == name, bool)
            named = names.reworded(lambda text: mapping.meaning(text).unit)
            units = named if units is None else units.where(units.filled, named)
            yield [cells.take(rows).compact() for cells in (owner, values, units)]


def _kind(values: Cells, counts: np.ndarray) -> str:
    """From each distinct value, and how often it comes."""
    numbers = read_numbers(values.texts, "point")
    numeric = ~np.isnan(numbers.value)
    numeric[list(numbers.units)] = False  # `2a` is a stage, and `3 March` a date
    if counts[numeric].sum() >= _NEARLY_ALL * counts.sum():
        return "number"
    dated = np.isin(read_times(values, None, dates=False).kind, (LOCAL, UTC, EITHER_ORDER))
    return "time" if counts[dated].sum() / counts.sum() >= _NEARLY_ALL else "text"


def _unit(one: Declared, values: Cells, units: Counter[str], mapping: Mapping) -> str:
    """As declared, or else the commonest in the source."""
    if one.kind in ("text", "time"):
        return ""
    if one.unit:
        return one.unit
    counts = Counter(read_numbers(values.texts, "point").units.values())
    counts = counts if 2 * counts.total() > len(values.texts) else Counter()
    counts += units
    commonest = (unit for unit, _ in counts.most_common() if not is_missing(unit))
    return mapping.word("unit", next(commonest, ""))


def _refuse_identifiers(fact: OwnFact, patients: int, values: Cells) -> None:
    """A name or a record number, under a header that does not give it away."""
    if patients < _ENOUGH_PATIENTS or len(values.texts) < _NEARLY_ALL * patients:
        return
    long_numbers = pc.all(pc.match_substring_regex(values.texts, r"^\d{6,}(\.0)?$")).as_py()
    if fact.kind == "text" or (fact.kind == "number" and long_numbers and not fact.unit):
        raise AtlasError(
            f"{fact.label!r} differs for nearly every patient, as a name or a record number does. "
            "A cohort never holds those. Leave it out, or give it a unit if it is a measurement."
        )
