"""From a table to checked rows, with a reason for each entry that cannot be used.

A row is judged by itself, so a feed's small batch and a whole file agree. What only a whole file
can show, such as its order of day and month, comes in through the options.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

import numpy as np
import pyarrow.compute as pc

from ...concepts.answers import is_missing
from ...concepts.facts import FACTS, IDENTIFYING, PERSONAL
from ...concepts.units import conversion, is_flow, is_per_time
from ...concepts.variables import VARIABLES, of_kind
from ...records import DOSE_UNKNOWN, TRACE_RATE
from ..cells import Cells
from ..event_checks import REASONS
from ..meaning import NOT_DONE, UNKNOWN_SPECIMEN
from ..numbers import UNSETTLED
from ..options import ReadOptions
from .entries import Entries, described, list_entries
from .faults import Faults
from .layout import Layout
from .mapping import Mapping
from .moments import EITHER_MARK, RowTimes, refuse_future
from .names import IGNORE
from .personal import NEVER_IMPORTED, quotable
from .rows import Rows
from .standard import IMPLAUSIBLE, NO_VALUE, UNKNOWN_UNIT, standardise
from .statuses import REVISIONS, as_carried_out, stops_an_order, with_own_ids
from .times import CLOCKS, NEVER
from .unit_doubts import likelier_in_another_unit, unit_advice
from .unknown_words import UnknownWord, count_words
from .values import Values, read_values
from .vocabulary import UNKNOWN_STATUS, read_status

LONGEST_TEXT = 300
UNKNOWN_NAME = "unknown variable"
UNIT_NEEDED = "unit needed"
IGNORED = "word that the mapping ignores"

_ROLE_AT_FAULT = {
    UNKNOWN_NAME: "variable",
    UNKNOWN_UNIT: "unit",
    UNKNOWN_STATUS: "status",
    UNKNOWN_SPECIMEN: "specimen",
}
_TIMELESS = (*FACTS, "weight", "height")


@dataclass(frozen=True)
class Checked:
    layout: Layout
    entries: Entries
    typed: Values
    """Before conversion to the standard unit."""
    faults: Faults
    kept: np.ndarray
    listed: Rows
    """Every entry, kept or not."""
    doseless: np.ndarray
    """The entries of a drug that runs at an unknown dose."""

    @cached_property
    def rows(self) -> Rows:
        """The entries that were kept."""
        return self.listed.take(self.kept)

    def line(self, entry: int) -> int:
        return int(self.layout.grid.rows[self.entries.row[entry]])

    def place(self, entry: int) -> str:
        return f"{self.layout.grid.name}, row {self.line(entry)}"

    def describe(self, entry: int) -> str:
        """The entry as typed, and the remedy where one is known."""
        value, unit = self.entries.value[entry], self.typed.unit[entry]
        name = self.entries.names[self.entries.name[entry]]
        if not self.typed.variable[entry]:  # the value of an unknown column may be a person's name
            return name[:120] or "no name"
        words = (name, value, "" if unit in name or unit in value else unit)
        typed = " ".join(filter(None, words))[:120]
        for said in (self.typed.specimen[entry], self.typed.route[entry]):
            typed += f" ({said[:40]})" * (said not in typed)
        return f"{typed}. {advice}" if (advice := self.faults.advice(entry)) else typed

    def unknown(self) -> Iterator[tuple[str, np.ndarray, Cells, Cells]]:
        """Each reason that a mapping could remove: its entries, what they lack, and their words."""
        for reason, entries in self.faults.by_reason():
            if reason == NO_VALUE:
                about, words = self.entries.meant("variable"), self.entries.value
            elif reason in _ROLE_AT_FAULT:
                role = _ROLE_AT_FAULT[reason]
                about, words = Cells.repeated(role, len(self.entries)), self._typed_as(role)
            else:
                continue
            entries = entries[~self.entries.means(*IDENTIFYING)[entries]]
            said = words.take(entries).compact().reworded(_present)
            yield reason, entries, about.take(entries), said

    def _typed_as(self, role: str) -> Cells:
        if role == "status":
            return self.layout.grid.columns[self.layout.roles[role]].take(self.entries.row)
        return self.entries.typed_names() if role == "variable" else getattr(self.typed, role)

    def unknown_words(self) -> list[UnknownWord]:
        found = (pair for reason, _, *pair in self.unknown() if reason != UNKNOWN_NAME)
        return [word for pair in found for word in count_words(*pair)]

    def pumps(self) -> dict[str, int]:
        """The names whose rates in mL/h await a concentration, each with its count of rows."""
        flows = self.doseless & self.typed.unit.each(is_flow, bool)
        return Counter(self.entries.typed_names().take(flows).strings())

    def rejections(self) -> Iterator[tuple[int, str]]:
        for number in self.layout.grid.overlong:
            yield number, "more cells than the header has"
        for reason, entries in self.faults.by_reason():
            for entry in () if reason in (NOT_DONE, IGNORED) else entries.tolist():
                yield self.line(entry), self.rejection(reason, entry)

    def rejection(self, reason: str, entry: int) -> str:
        return f"{reason}: {self.describe(entry)}"


def check(
    layout: Layout,
    mapping: Mapping,
    options: ReadOptions,
    now: datetime | None = None,
    needs_stay: bool = True,
) -> Checked:
    """With `now`, as in a feed, a time in the future is a fault, and so is a doubtful unit."""
    size = len(layout.grid)
    empty = Cells.repeated("", size)
    stay, (patient, shared) = layout.cells("stay_id"), _patients(layout)
    stay = stay if stay is not None else patient if patient is not None else empty
    if needs_stay:  # or every patient's rows outside a stay would be one stay called NULL
        stay = stay.reworded(_present)
    patient = (patient if patient is not None else empty).reworded(_present)
    times = RowTimes.of(layout, options)
    entries = list_entries(layout, mapping, stay, times.read["time"].seconds)
    row, faults = entries.row, Faults(len(entries))
    stay, patient = stay.take(row), patient.take(row)
    status, event_id = _revision(layout, mapping, entries, faults)
    retracted = status.each("retracted".__eq__, bool)
    by_id = retracted & event_id.filled
    faults.add(shared[row], "record number of several patients")
    if needs_stay:
        faults.add(~stay.filled, "no patient id" if layout.by_patient else "no stay id")
    if layout.by_patient:
        stay = Cells.repeated("", len(entries))

    values = read_values(entries, layout, mapping, layout.grid.mark or options.decimal)
    own = mapping.own
    declared, own_facts = entries.means(*mapping.declared), entries.means(*own.facts)
    known = values.variable.each(lambda name: name in VARIABLES or name in FACTS, bool) | declared
    faults.add(~known & ~by_id, UNKNOWN_NAME)
    moments, clock = times.of_entries(entries, faults, own)
    moments["end"][declared] = NEVER
    timeless = moments["time"] == NEVER
    faults.add(timeless & ~entries.means(*_TIMELESS) & ~own_facts & ~by_id, "no time")
    if now:
        refuse_future(moments, clock, now, faults)
    faults.add(values.unsettled, EITHER_MARK, lambda entry: UNSETTLED.format(entries.value[entry]))

    with_status = described("status", entries, layout) & ~own_facts
    values, undone = as_carried_out(values, status, with_status, moments["end"] != NEVER)
    faults.add(undone, NOT_DONE)
    typed_values = values
    values, reasons = standardise(
        values, np.where(timeless, 0, moments["time"]), moments["end"], own
    )
    doseless = values.detail.each(DOSE_UNKNOWN.__eq__, bool)
    if retracted.any():
        valueless = entries.value.each(is_missing, bool) & (reasons == REASONS.index(NO_VALUE))
        reasons[by_id | (retracted & valueless)] = -1
    for code in np.flatnonzero(np.bincount(reasons + 1)[1:]):
        advice = partial(unit_advice, typed_values, live=bool(now))
        faults.add(reasons == code, REASONS[code], advice if REASONS[code] == IMPLAUSIBLE else None)
    if (allergy := entries.means("allergy") & ~retracted & values.text.filled).any():
        text, detail = (_cut(cells, allergy) for cells in (values.text, values.detail))
        values = replace(values, text=text, detail=detail)
    for texts in (stay, patient, event_id, values.text, values.detail):
        faults.add(_unfit(texts), f"text of over {LONGEST_TEXT} characters, or with a NUL")
    dates = ("admitted", "born", *(fact.name for fact in own.facts_of_kind("time")))
    faults.add(entries.means(*dates) & timeless & ~retracted, NO_VALUE)
    personal = entries.means(*PERSONAL)
    faults.add(personal & (now is None), NEVER_IMPORTED)
    kept = faults.fine
    if now and (doubted := _ask_the_sender(typed_values, doseless, ~retracted, faults)).any():
        # The sender is asked for the dose, but meanwhile the drug runs.
        runs = doubted & entries.means(*of_kind("rate"))
        unknown = Cells.repeated(DOSE_UNKNOWN, len(entries)).where(runs, values.detail)
        values = replace(values, number=np.where(runs, TRACE_RATE, values.number), detail=unknown)
        kept &= faults.fine | runs
    if now and (misdated := allergy & ~kept & ~entries.value.each(is_missing, bool)).any():
        # The sender is told, but without it the others would read as all that there are.
        misdated &= (stay.filled | patient.filled) & ~(_unfit(stay) | _unfit(patient))
        misdated &= ~_unfit(event_id) & ~undone
        moments = {name: np.where(misdated, NEVER, when) for name, when in moments.items()}
        kept, timeless = kept | misdated, timeless | misdated
    # A birth's own time is its date, so that of its row orders what is said of it.
    said = times.read["time"].seconds[row]
    said = np.where(entries.means("born") & entries.own & (said != NEVER), said, np.nan)

    stops = stops_an_order(values, status, with_status)
    rows = Rows.filled(
        len(entries),
        stay_id=stay,
        patient_id=patient,
        variable=values.variable,
        clock=Cells.of(CLOCKS).take(np.where(timeless, 0, clock)),
        value=np.where(stops, 0, values.number),
        comparator=values.comparator * ~np.isnan(values.number),
        text=values.text,
        detail=values.detail,
        status=status.reworded(lambda word: word if word in REVISIONS else ""),
        event_id=with_own_ids(event_id, stops),
        revision=said,
        **moments,
    )
    # What a long row says beside its own value, such as the bed, is not what it retracts.
    aside = retracted & ~entries.own & (personal | (layout.shape == "long"))
    kept &= ~aside
    shown = quotable(layout, entries, typed_values, mapping)
    checked = Checked(*shown, faults, kept, rows, doseless & kept)
    if IGNORE in mapping.words.values():
        _excuse_ignored(checked, mapping)
    return checked


def _patients(layout: Layout) -> tuple[Cells | None, np.ndarray]:
    """Each row's patient, and the rows whose only id is a record number of several."""
    typed, ids = layout.cells("patient_id"), layout.patients
    if typed is None or not ids:
        return typed, np.zeros(len(layout.grid), bool)
    shared = typed.each(lambda number: ids.get(number) == "", bool)
    return typed.reworded(lambda one: ids.get(one, one)), shared & ("stay_id" not in layout.roles)


def _cut(cells: Cells, chosen: np.ndarray) -> Cells:
    return cells.reworded(lambda text: text.replace("\0", "")[:LONGEST_TEXT]).where(chosen, cells)


def _excuse_ignored(checked: Checked, mapping: Mapping) -> None:
    for _, entries, about, words in list(checked.unknown()):
        codes, pairs = about.paired(words)
        ignored = np.array([mapping.word(*pair) == IGNORE for pair in pairs], bool)
        checked.faults.recast(entries[ignored[codes]], IGNORED)


def _ask_the_sender(
    typed: Values, doseless: np.ndarray, among: np.ndarray, faults: Faults
) -> np.ndarray:
    """What a whole file's report would question, a feed can only hand back. Gives those entries."""
    doubted = likelier_in_another_unit(typed)
    faults.add(among & doubted, UNIT_NEEDED, partial(unit_advice, typed, live=True))
    if doseless.any():
        codes, pairs = typed.variable.paired(typed.unit)
        dosed = np.array(
            [name in VARIABLES and bool(conversion(name, unit)) for name, unit in pairs]
        )
        counted = among & doseless & ~np.isnan(typed.number)
        faults.add(counted & dosed[codes], IMPLAUSIBLE)
        faults.add(counted & ~typed.unit.each(is_per_time, bool), UNKNOWN_UNIT)
    return doubted


def _unfit(cells: Cells) -> np.ndarray:
    long = pc.greater(pc.utf8_length(cells.texts), LONGEST_TEXT)
    unfit = np.asarray(pc.or_(long, pc.match_substring(cells.texts, "\0")))
    return unfit.take(cells.codes) if unfit.any() else np.zeros(len(cells), bool)


def _present(text: str) -> str:
    return "" if is_missing(text) else text


def _revision(
    layout: Layout, mapping: Mapping, entries: Entries, faults: Faults
) -> tuple[Cells, Cells]:
    status = event_id = empty = Cells.repeated("", len(entries))
    if (typed := layout.cells("status")) is not None:
        typed = typed.reworded(lambda text: mapping.word("status", _present(text)))
        status = typed.reworded(read_status).take(entries.row)
        faults.add(
            status.each(UNKNOWN_STATUS.__eq__, bool),
            UNKNOWN_STATUS,
            lambda entry: (
                f"{typed[entries.row[entry]]!r} is not final, corrected, retracted, "
                "stopped or not given."
            ),
        )
    if (ids := layout.cells("event_id")) is not None:
        event_id = ids.reworded(_present).take(entries.row).where(entries.own, empty)
    return status, event_id
