"""The account of a source's faults, and the doubts that only whole files can raise."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...concepts.own import NOTHING_OWN, Own
from ...concepts.units import conversion, is_flow
from ...concepts.variables import VARIABLES
from ...errors import AtlasError
from ...report import EXAMPLES_KEPT, ImportReport
from ..cleaning import reason_for
from ..meaning import EXCLUSIONS, UNKNOWN_SPECIMEN
from ..options import AmbiguityError
from . import checking, moments
from .checking import Checked
from .layout import Layout
from .names import split_unit
from .tables import OTHER_NAMES
from .unit_doubts import UnitEvidence

_NAMES_LISTED = 20
_CONCENTRATION = (
    " A pump's flow is a dose only with its concentration, such as 4 mg/50 mL. "
    "Give that in the name, in a column concentration, or with --mapping."
)
_AMBIGUITIES = {
    moments.EITHER_ORDER: "date_order",
    moments.EITHER_MARK: "decimal",
    moments.TWO_CLOCKS: "timezone",
}


class Review:
    """Takes each part of each table as it is checked, and then `conclude`s."""

    def __init__(self, report: ImportReport, own: Own = NOTHING_OWN) -> None:
        self._report, self._own = report, own
        self._unknown: dict[str, None] = {}
        self._doseless: Counter[str] = Counter()
        self._dose_notes: dict[str, str] = {}
        self._units: dict[str, UnitEvidence] = {}
        self._noted_units: set[tuple[str, str, str]] = set()
        self._bare_lead: Counter[str] = Counter()
        """By table, how far the entries whose time is a bare number outnumber the others."""
        self._first_bare: dict[str, str] = {}
        self._admitted: dict[tuple[str, str], int] = {}
        """By table and patient, where each patient is one stay."""
        self._patients: dict[tuple[str, str], str] = {}
        """By table and stay."""

    def count(self, checked: Checked) -> None:
        grid, entries, variable = checked.layout.grid, checked.entries, checked.typed.variable
        overlong = (f"{grid.name}, row {n}: {text[:120]}" for n, text in grid.overlong.items())
        self._report.leave_out("more cells than the header has", len(grid.overlong), overlong)
        self._count_silent_rows(checked)
        for each in checked.unknown_words():
            self._report.count_word(each.variable, each.word, each.count)
        self._doses(checked)
        for reason, faulty in checked.faults.by_reason():
            if reason == checking.UNKNOWN_NAME:
                varied = faulty[np.sort(np.unique(entries.name[faulty], return_index=True)[1])]
                self._report.leave_out(reason, len(faulty), _examples(checked, varied))
                self._unknown |= dict.fromkeys(map(checked.describe, varied[:_NAMES_LISTED]))
                continue
            for code in np.unique(variable.codes[faulty]):
                some, name = faulty[variable.codes[faulty] == code], variable.distinct[code]
                label = reason_for(reason, name, self._own)
                self._report.leave_out(label, len(some), _examples(checked, some))

    def _count_silent_rows(self, checked: Checked) -> None:
        layout, grid = checked.layout, checked.layout.grid
        silent = grid.rows[np.bincount(checked.entries.row, minlength=len(grid)) == 0]
        reason = f"{grid.name} was not read: {layout.why}" if layout.why else "ignored, or no value"
        places = (f"{grid.name}, row {number}" for number in silent[:EXAMPLES_KEPT])
        self._report.leave_out(reason, len(silent), () if layout.why else places)

    def _doses(self, checked: Checked) -> None:
        entries = np.flatnonzero(checked.doseless)
        names = checked.entries.typed_names().take(entries)
        for code, first, count in zip(
            *np.unique(names.codes, return_index=True, return_counts=True), strict=True
        ):
            name, entry = names.distinct[code], entries[first]
            self._doseless[name] += int(count)
            example = f"{checked.place(entry)}: {checked.describe(entry)}"
            advice = _CONCENTRATION if is_flow(checked.typed.unit[entry]) else ""
            self._dose_notes.setdefault(name, f"{example}.{advice}")

    def question(self, checked: Checked) -> None:
        """Stop where reading on would mean a guess."""
        table, counts = checked.layout.grid.name, np.ones(len(checked.entries), bool)
        self._bare_lead[table] -= int(checked.typed.variable.filled.sum())
        for reason, entries in checked.faults.by_reason():
            if reason in _AMBIGUITIES:
                raise AmbiguityError(_advised(checked, reason, entries[0]), _AMBIGUITIES[reason])
            if reason == moments.BARE_NUMBER:
                self._bare_lead[table] += 2 * len(entries)
                self._first_bare.setdefault(table, _advised(checked, reason, entries[0]))
            counts[entries] = reason not in (*EXCLUSIONS, UNKNOWN_SPECIMEN)
        if "stay_id" not in checked.layout.roles and not checked.layout.by_patient:
            self._refuse_readmissions(checked)
        if checked.layout.roles.keys() >= {"stay_id", "patient_id"}:
            self._refuse_shared_stays(checked)
        self._units.setdefault(table, UnitEvidence()).add(checked.typed, counts, checked.place)
        for note in _table_notes(checked.layout):
            self._report.note(f"{table}: {note}")
        for line, name, unit in _two_units(checked):
            if (table, name, unit) not in self._noted_units:
                self._noted_units.add((table, name, unit))
                self._report.note(
                    f"{table}: row {line} gives {unit} under {name}, and is read as {unit}."
                )

    def _refuse_readmissions(self, checked: Checked) -> None:
        rows, table = checked.listed, checked.layout.grid.name
        stated = checked.kept & rows.having("variable", "admitted") & ~rows["status"].filled
        for entry, row in zip(np.flatnonzero(stated), rows.take(stated).tuples(), strict=True):
            time = row.time or 0
            if self._admitted.setdefault((table, row.stay_id or ""), time) != time:
                raise AtlasError(
                    f"{checked.place(int(entry))}: a second admission of one patient, and no stay "
                    "id to tell the two apart. Give this table a column stay_id; the others can "
                    "then join it by patient and time."
                )

    def _refuse_shared_stays(self, checked: Checked) -> None:
        rows, table = checked.listed, checked.layout.grid.name
        stated = np.flatnonzero(checked.kept & rows["patient_id"].filled)
        codes, pairs = rows["stay_id"].take(stated).paired(rows["patient_id"].take(stated))
        for code, (stay, patient) in enumerate(pairs):
            if self._patients.setdefault((table, stay), patient) != patient:
                raise AtlasError(
                    f"{checked.place(int(stated[codes == code][0]))}: its stay id is also another "
                    "patient's, so their values would be mixed. Give each stay an id of its own."
                )

    def conclude(self) -> None:
        for table, message in self._first_bare.items():
            if self._bare_lead[table] > 0:
                raise AmbiguityError(message, "mapping")
        if self._unknown:
            listed = ", ".join(list(self._unknown)[:_NAMES_LISTED])
            self._report.note(
                f"Unknown names: {listed}. "
                "Explain them with --mapping, which can also keep one as a new variable or fact."
            )
        for name, count in self._doseless.items():
            self._report.note(
                f"{name} gives no usable dose in {count:,} of its rows, which count as running at "
                f"an unknown dose. {self._dose_notes[name]}"
            )
        for evidence in self._units.values():
            for message, grave in evidence.doubts():
                if grave:
                    raise AmbiguityError(message, "units")
                self._report.note(message)


def _advised(checked: Checked, reason: str, entry: int) -> str:
    return f"{checked.place(entry)}: {reason}. {checked.faults.advice(entry)}"


def _table_notes(layout: Layout) -> Iterator[str]:
    grid, used = layout.grid, {*layout.roles.values(), *layout.measured}
    if layout.why:
        yield f"this table was not read, since it has {layout.why}. {OTHER_NAMES}"
        return
    if layout.at_admission:
        yield "with one row a stay and no times, every value is placed at admission."
    if filled := sum(sum(map(bool, row)) > 2 for row in grid.above):
        yield f"rows above the header were not read ({filled})."
    if names := [name for n, name in enumerate(grid.header) if name and n not in used]:
        yield f"these columns were not used: {', '.join(names[:_NAMES_LISTED])}."


def _two_units(checked: Checked) -> Iterator[tuple[int, str, str]]:
    """The first line, the name and the unit, where a row or a cell overrules its name's unit."""
    entries, stated = checked.entries, checked.entries.meant("unit")
    if stated.blank:
        return
    codes, pairs = entries.typed_names().paired(checked.typed.unit)
    first = np.empty(len(pairs), "int64")
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    for (name, unit), entry in zip(pairs, first.tolist(), strict=True):
        variable, named = entries.meanings[entries.name[entry]].variable, stated[entry]
        both = (
            named and named == split_unit(name)[1] and variable in VARIABLES and checked.kept[entry]
        )
        if both and conversion(variable, unit) != conversion(variable, named):
            yield checked.line(entry), name, unit


def _examples(checked: Checked, entries: np.ndarray) -> Iterator[str]:
    return (f"{checked.place(e)}: {checked.describe(e)}" for e in entries[:EXAMPLES_KEPT].tolist())
