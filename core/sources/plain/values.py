"""Each entry's number, word and unit, gathered from wherever the table put them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...concepts.answers import denies, flag, is_missing
from ...concepts.antibiotics import find_antibiotic, is_product
from ...concepts.facts import FACTS
from ...concepts.routes import find_route
from ...concepts.units import conversion
from ...concepts.variables import VARIABLES, by_spelling, of_kind, spelling_key
from ...records import ROOM_AIR
from ..cells import Cells
from ..meaning import DOSES
from ..numbers import COMPARATORS, Mark, read_numbers
from .charting import plain_cell
from .entries import Entries, described
from .layout import QUALIFYING, Layout
from .mapping import Mapping
from .names import UREA, Meaning

_WORDED = ("state", "drug", "culture")
_NAME_AND_AMOUNT = re.compile(r"(\D+?)[\s:=]+([<>]?\d[\d.,]*(?: ?\S+)?)")
_DOSE = re.compile(r"(?<![\d.,/<>])\d[\d.,]* ?m?g\b(?! ?/)", re.IGNORECASE)
_NO_AMOUNT = re.compile(r"0+([.,]0+)? ?[a-zA-Z]*")
_VERDICTS = by_spelling(
    {
        "resistant_to": ["r", "resistant"],
        "intermediate_to": ["i", "intermediate"],
        "susceptible_to": ["s", "susceptible", "sensitive"],
    }
)


@dataclass(frozen=True)
class Values:
    """One item an entry."""

    variable: Cells
    number: np.ndarray
    comparator: np.ndarray
    unit: Cells
    text: Cells
    detail: Cells
    specimen: Cells
    route: Cells
    concentration: Cells
    unsettled: np.ndarray
    """A number such as 1,234 whose decimal mark is not known."""


def read_values(entries: Entries, layout: Layout, mapping: Mapping, mark: Mark | None) -> Values:
    empty = Cells.repeated("", len(entries))

    def column(role: str, also: np.ndarray | bool = False) -> Cells:
        cells = layout.cells(role)
        if cells is None:
            return empty
        cells = cells.reworded(lambda text: "" if is_missing(text) else mapping.word(role, text))
        return cells.take(entries.row).where(entries.own | also, empty)

    variable, typed = entries.meant("variable"), entries.value
    for name in {name for name, _ in mapping.words} & set(variable.distinct):
        reworded = typed.reworded(partial(mapping.word, name))
        typed = reworded.where(entries.means(name), typed)
    typed = _with_ticked_states(entries, typed)
    said = {
        role: _both(entries.meant(role), column(role, described(role, entries, layout)))
        for role in QUALIFYING
    }
    listed = empty if layout.lists_drugs else column("drug")
    variable, typed, drug = _drugs(entries, variable, typed, listed)

    numbers = read_numbers(typed.texts, mark)
    own_words = entries.means(*(fact.name for fact in mapping.own.facts_of_kind("text", "time")))
    worded = variable.each(_is_worded, bool) | own_words
    unusual = np.isnan(numbers.value)
    unusual[list(numbers.units)] = True
    if (charted := unusual.take(typed.codes) & ~worded & typed.filled).any():
        variable, typed, strength = _rewritten(charted, plain_cell, variable, typed, empty)
        said["concentration"] = _both(said["concentration"], strength)
        numbers, worded = (
            read_numbers(typed.texts, mark),
            variable.each(_is_worded, bool) | own_words,
        )
    number, comparator = numbers.value.take(typed.codes), numbers.comparator.take(typed.codes)
    if "comparator" in layout.roles:
        sign = column("comparator").each(lambda text: COMPARATORS.get(text, 0), "int8")
        comparator = np.where(comparator == 0, sign, comparator)
    if any(meaning.factor for meaning in entries.meanings):
        number *= np.array([meaning.factor or 1.0 for meaning in entries.meanings])[entries.name]
    unit = _units(entries, typed, numbers.units, column("unit"), mapping)

    text = typed.where(worded | np.isnan(number), empty)
    if listed is not empty:  # a product's name may give a pump's concentration, or a route
        text = listed.where(entries.means(*of_kind("rate")) & ~np.isnan(number), text)
    text = drug.where(drug.filled, text).compact()
    text = text.reworded(lambda word: "" if is_missing(word) else word)
    variable, unit = _refined(entries, variable, unit)
    doses = entries.means(*DOSES)
    number[doses & (number == 1) & ~unit.filled] = np.nan  # a tick, not 1 mg
    unsettled = numbers.unsettled.take(typed.codes) & (~worded | drug.filled)
    detail = column("detail", True).where(worded, empty)
    if "organism" in layout.roles:
        organism = column("organism", True).where(worded, empty)
        grew = entries.means(*of_kind("culture")) & organism.filled & text.each(_is_growth, bool)
        text, detail = organism.where(grew, text), detail.where(detail.filled | grew, organism)
    if doses.any():  # whose `detail` is the route alone
        said["route"] = _both(said["route"], detail.where(doses, empty))
        detail = empty.where(doses, detail)
    return Values(variable, number, comparator, unit, text, detail, **said, unsettled=unsettled)


def _both(one: Cells, other: Cells) -> Cells:
    if other.blank or one.blank:
        return one if other.blank else other
    codes, pairs = one.paired(other)
    return Cells.of("; ".join(filter(None, pair)) for pair in pairs).take(codes)


def _rewritten(
    chosen: np.ndarray, rewrite: Callable[[str, str], tuple[str, ...]], *columns: Cells
) -> list[Cells]:
    """The columns, with the chosen rows made anew from their cells in the first two."""
    codes, pairs = columns[0].take(chosen).paired(columns[1].take(chosen))
    made = zip(*(rewrite(*pair) for pair in pairs), strict=True)
    return [
        column.replaced(chosen, Cells.of(texts).take(codes))
        for column, texts in zip(columns, made, strict=True)
    ]


def _with_ticked_states(entries: Entries, typed: Cells) -> Cells:
    def state(name: str, cell: str) -> tuple[str, str]:
        opposite = "oxygen" if name == ROOM_AIR else cell
        return name, {1.0: name, 0.0: opposite}.get(flag(cell), cell)

    states = entries.meant("state")
    ticked = not states.blank and states.filled.any()
    return _rewritten(states.filled, state, states, typed)[1] if ticked else typed


def _is_growth(text: str) -> bool:
    return flag(text) == 1 or spelling_key(text) in ("positive", "pos", "growth")


def _is_worded(name: str) -> bool:
    return name in FACTS or (name in VARIABLES and VARIABLES[name].kind in _WORDED)


def _drugs(entries: Entries, variable: Cells, typed: Cells, listed: Cells) -> list[Cells]:
    """Each drug's variable, amount and name, wherever the table put the name."""
    drugs, name = entries.means(*of_kind("drug")), entries.meant("drug")
    if not drugs.any():
        return [variable, typed, Cells.repeated("", len(entries))]
    name = name.where(name.filled, listed).where(drugs, Cells.repeated("", len(entries)))
    if (tested := entries.means("antibiotic") & name.filled).any():
        variable, typed = _rewritten(tested, _as_verdict, variable, typed)
    name, typed = _rewritten(drugs, _drug_and_amount, name, typed)
    return [variable, typed, name]


def _as_verdict(variable: str, cell: str) -> tuple[str, str]:
    """An R under a drug's name is a susceptibility, and no dose."""
    verdict = _VERDICTS.get(spelling_key(cell))
    return (verdict, "") if verdict else (variable, cell)


def _drug_and_amount(name: str, cell: str) -> tuple[str, str]:
    """A cell that tells of no dose, such as `planned`, leaves the entry with no drug."""
    if denies(cell) or _NO_AMOUNT.fullmatch(cell):
        return "no", ""
    if find_antibiotic(whole := f"{name} {cell}") and re.search(r"[^\W\d]", cell):
        if dose := _DOSE.search(cell):
            return whole, dose[0]
        if not name or (not cell[0].isdigit() and (find_route(cell) or is_product(cell))):
            return whole, found[2] if (found := _NAME_AND_AMOUNT.fullmatch(cell)) else ""
    if cell[:1].isdigit() or flag(cell) == 1:
        return name or "unnamed", cell
    if name:
        return (name, cell) if is_missing(cell) or re.search(r"\d", cell) else ("", "")
    found = _NAME_AND_AMOUNT.fullmatch(cell)
    return (found[1], found[2]) if found else (cell, "")


def _units(
    entries: Entries, typed: Cells, in_cells: dict[int, str], listed: Cells, mapping: Mapping
) -> Cells:
    """The unit in the cell, else in the row, else in the name, else the one the user stated."""
    named = (
        mapping.word("unit", meaning.unit) or mapping.units.get(meaning.variable, "")
        for meaning in entries.meanings
    )
    unit = Cells.of(named).take(entries.name)
    kept = [bool(m.factor and m.unit) or _is_no_unit(m, mapping) for m in entries.meanings]
    fixed = np.array(kept, bool).take(entries.name)
    unit = listed.where(listed.filled & ~fixed, unit)
    if in_cells:
        trailing = Cells.of(in_cells.get(code, "") for code in range(len(typed.texts)))
        trailing = trailing.take(typed.codes)
        unit = trailing.where(trailing.filled & ~fixed, unit)
    return unit


def _is_no_unit(meaning: Meaning, mapping: Mapping) -> bool:
    """A row's unit must not hide the brackets of a name such as `Bilirubin (direct/conjugated)`."""
    variable, unit = VARIABLES.get(meaning.variable), mapping.word("unit", meaning.unit)
    measured = variable is not None and variable.kind == "measurement"
    return bool(measured and unit and not conversion(meaning.variable, unit))


def _refined(entries: Entries, variable: Cells, unit: Cells) -> list[Cells]:
    """Settle the names whose meaning lies in their unit."""
    open_ = np.array(
        [
            m.variable == UREA or (m.variable == "antibiotic" and bool(m.drug))
            for m in entries.meanings
        ],
        bool,
    ).take(entries.name)
    open_ &= variable.each((UREA, "antibiotic").__contains__, bool)
    return _rewritten(open_, _by_unit, variable, unit) if open_.any() else [variable, unit]


def _by_unit(name: str, unit: str) -> tuple[str, str]:
    if name == UREA:
        return "bun", unit if "mol" in unit.casefold() else f"{unit} urea".strip()
    kinds = ("antibiotic", "drug_level", "drug_rate")
    return next((kind for kind in kinds if conversion(kind, unit)), name), unit
