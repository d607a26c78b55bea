"""Replaces the ids that are, or hold, their patient's record number."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ...concepts.facts import PERSONAL_NAMES
from ...concepts.variables import spelling_key
from ...report import ImportReport
from .checking import Checked
from .rows import Rows

_SHORTEST_PART = 4  # a shorter number is found in other ids by chance


def holds_any(text: str, numbers: Iterable[str]) -> bool:
    return any(one == text or (len(one) >= _SHORTEST_PART and one in text) for one in numbers)


def names_a_number(header: str) -> bool:
    return PERSONAL_NAMES.get(spelling_key(header)) == "record_number"


class RecordNumbers:
    """What a source says they are, by the column and the id of their owner."""

    def __init__(self) -> None:
        self._of: dict[tuple[str, str], set[str]] = defaultdict(set)

    def add(self, role: str, owner: str, number: str) -> None:
        if owner and number:
            self._of[role, owner].add(number)

    def note(self, checked: Checked) -> None:
        layout, rows = checked.layout, checked.listed
        said = rows.take(rows.having("variable", "record_number"))
        for role in ("stay_id", "patient_id"):
            for owner, number in said[role].paired(said["text"])[1]:
                self.add(role, owner, number)
            if role in layout.roles and names_a_number(layout.grid.header[layout.roles[role]]):
                for number in rows[role].distinct:
                    self.add(role, number, number)

    def hidden(
        self, rows: Rows, pseudonym: Callable[[str], str] | None, report: ImportReport
    ) -> Rows:
        if not (pseudonym and self._of):
            return rows
        found: dict[str, set[str]] = {"stay_id": set(), "patient_id": set()}
        for pair in rows["stay_id"].paired(rows["patient_id"])[1]:
            ids = list(zip(found, pair, strict=True))
            numbers = {number for key in ids for number in self._of.get(key, ())}
            for role, text in ids:
                if holds_any(text, numbers):
                    found[role].add(text)
        for role, texts in found.items():
            if names := {text: pseudonym(text) for text in texts}:
                report.note(f"Where a {role} holds a record number, it has become a pseudonym.")
                cells = rows[role].reworded(lambda text, names=names: names.get(text, text))
                rows = rows.assign(**{role: cells})
        return rows
