"""Takes a patient's record number out of their ids, and their name out of free text."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial

from ...concepts.answers import is_missing
from ...concepts.facts import NAMING
from ...concepts.remarks import nameless
from ...concepts.variables import of_kind
from ...report import ImportReport
from ..cells import Cells
from .checking import Checked
from .layout import names_a_number
from .rows import Rows

_SHORTEST_PART = 4  # a shorter number is found in other ids by chance
_OWNERS = ("stay_id", "patient_id")


def holds_any(text: str, numbers: Iterable[str]) -> bool:
    return any(one == text or (len(one) >= _SHORTEST_PART and one in text) for one in numbers)


class Identities:
    """What a file says of its patients, by the column and the id of each."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._loose: set[str] = set()
        """The patients of tables with no stay id."""

    def add_number(self, role: str, owner: str, number: str) -> None:
        if owner and number:
            self._numbers[role, owner].add(number)

    def note(self, checked: Checked) -> None:
        layout, rows = checked.layout, checked.listed
        for row in rows.take(rows.having("variable", *NAMING)).tuples():
            found = self._numbers if row.variable == "record_number" else self._names
            for key in zip(_OWNERS, (row.stay_id, row.patient_id), strict=True):
                if key[1] and row.text:
                    found[key[0], key[1]].add(row.text)
        place = layout.roles.get("stay_id")
        if place is not None and names_a_number(layout.grid.header[place]):
            for number in rows["stay_id"].distinct:
                self.add_number("stay_id", number, number)
        if layout.numbered:
            numbers = layout.grid.columns[layout.roles["patient_id"]].take(checked.entries.row)
            for stay, number in rows["stay_id"].paired(numbers)[1]:
                if not is_missing(number):
                    self.add_number("stay_id", stay, number)
                    self.add_number("patient_id", layout.patients.get(number, number), number)
        if layout.by_patient:
            self._loose.update(rows["patient_id"].distinct)

    def hidden(
        self, rows: Rows, pseudonym: Callable[[str], str] | None, report: ImportReport
    ) -> Rows:
        hide = self.hiding([rows], pseudonym, report)
        return hide(rows) if hide else rows

    def hiding(
        self, parts: Iterable[Rows], pseudonym: Callable[[str], str] | None, report: ImportReport
    ) -> Callable[[Rows], Rows] | None:
        """What hides them in any of these parts alike; None if there is nothing to hide."""
        if not (pseudonym and (self._numbers or self._names)):
            return None
        owners = {ids for rows in parts for ids in rows["stay_id"].paired(rows["patient_id"])[1]}
        # The report quotes ids that fit no stay, and nothing shows that they are no record numbers.
        if self._numbers:
            for stranger in self._loose - {patient for stay, patient in owners if stay}:
                self.add_number("patient_id", stranger, stranger)
        # One table may name only the stay, and another only its patient.
        for ids in sorted(filter(all, owners)):
            for said in (self._numbers, self._names):
                for key in zip(_OWNERS, ids, strict=True):
                    said[key] |= _of(said, ids)
        new: dict[str, dict[str, str]] = {}
        for place, role in enumerate(_OWNERS):
            telling = {o[place] for o in owners if holds_any(o[place], _of(self._numbers, o))}
            if telling:
                report.note(f"Where a {role} holds a record number, it has become a pseudonym.")
                new[role] = {one: pseudonym(one) for one in telling}
        return partial(self._hide, new)

    def _hide(self, new: dict[str, dict[str, str]], rows: Rows) -> Rows:
        codes, owners = rows["stay_id"].paired(rows["patient_id"])
        secrets = [_of(self._numbers, ids) | _of(self._names, ids) for ids in owners]
        free = rows.having("variable", *of_kind("culture"))
        results = zip(rows["text"].take(free).strings(), codes[free], strict=True)
        texts = Cells.of(nameless(text or "", secrets[at]) for text, at in results)
        rows = rows.assign(text=rows["text"].replaced(free, texts))
        for place, role in enumerate(_OWNERS):
            if role in new:
                ids = Cells.of(new[role].get(pair[place], pair[place]) for pair in owners)
                rows = rows.assign(**{role: ids.take(codes)})
        return rows


def _of(said: dict[tuple[str, str], set[str]], ids: Collection[str]) -> set[str]:
    return {one for key in zip(_OWNERS, ids, strict=True) for one in said.get(key, ())}
