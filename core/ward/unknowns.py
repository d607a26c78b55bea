"""What is unknown, and what a change of the mapping would make of it. No name may show."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..concepts.antibiotics import ANTIBIOTICS
from ..concepts.facts import FACTS
from ..concepts.variables import VARIABLES, label_of
from ..fed_row import Row
from ..sources.plain.mapping import Entry, overlaid
from ..sources.plain.unknown_rows import UnknownRow
from ..sources.plain.unknown_words import UnknownWord
from ..sources.preview import stored_as
from ..store.waiting import Subject, WaitingRow
from .backlog import Backlog, by_source
from .desk.choices import FeedMapping, feed_mapping, in_full, keep_mapping
from .desk.desk import UNKNOWN, Desk, cause_of, label_of_subject, unpacked, waiting_row
from .desk.held import Source

COMMON_PATIENTS = 3
"""Text that came for this many patients is nobody's name."""
MOST_LISTED = 1000
_SAMPLE, _MOST_PREVIEWED = 100, 50
_ROLES = ("variable", "unit", "status", "specimen")
_SMALL_NUMBER = re.compile(r"[<>]?=? ?-?\d{1,4}([.,]\d{1,6})?(/\d{1,3})?")
_SHORT = re.compile(r"(?!.*\d{5})\S{1,24}( \S{1,24}){0,2}")
_FIT_TO_SHOW = {"variable": re.compile(".+"), "unit": _SHORT, "value": _SMALL_NUMBER}


class Unknown(NamedTuple):
    about: str
    word: str
    seen: int
    waiting: int
    last: float | None
    example: str
    unit: str
    """As sent."""


class Outcome(NamedTuple):
    """Of some of the rows that one entry of the mapping speaks of."""

    name: str
    sent: str
    becomes: str
    rows: int
    rejected: bool = False


def unknowns(desk: Desk) -> tuple[list[Unknown], int]:
    """The commonest first, and the number of rows whose text is withheld or past the limit."""
    subjects = desk.waiting.subjects()
    listed, tallies = subjects[:MOST_LISTED], {t.label: t for t in desk.tallies.of(UNKNOWN)}
    rows = {row.digest: row for row in desk.waiting.among([digest for *_, digest in listed])}
    personal, found = _personal(desk, rows.values()), []
    for about, word, count, patients, digest in listed:
        if digest in rows and _may_show(about, word, patients, word in personal):
            cells, tally = (
                _safe(rows[digest], personal),
                tallies.get(label_of_subject((about, word))),
            )
            example = _sent(cells) if about == "variable" else _named(_with(word, about, cells))
            seen, last = (max(tally.total, count), tally.last) if tally else (count, None)
            found.append(Unknown(about, word, seen, count, last, example, cells.get("unit", "")))
    return found, sum(one[2] for one in subjects) - sum(one.waiting for one in found)


def changed(entries: list[Entry], changes: list[Entry]) -> list[Entry]:
    """A change that means nothing removes its entry."""
    return [entry for entry in overlaid(entries, changes) if not is_removal(entry)]


def replacing(entries: list[Entry], wanted: list[Entry]) -> list[Entry]:
    """The changes that turn one mapping into another."""
    gone = map(subject_of, overlaid(entries, wanted)[: -len(wanted) or None])
    removals = [
        {"name": word, "means": f"{about}=" * (about != "variable")} for about, word in gone
    ]
    same = {tuple(entry.values()) for entry in entries}
    return [entry for entry in map(in_full, wanted) if tuple(entry.values()) not in same] + removals


def is_removal(entry: Entry) -> bool:
    means = entry.get("means", "")
    return means.endswith("=") or not any(text for key, text in entry.items() if key != "name")


def subject_of(entry: Entry) -> Subject:
    about, is_word, _ = entry.get("means", "").partition("=")
    return about.strip() if is_word else "variable", entry["name"]


def outcomes(desk: Desk, backlog: Backlog, changes: list[Entry]) -> Iterator[Outcome]:
    """Of the newest rows that wait, or else of the examples that were kept."""
    kept = feed_mapping(desk.saved)
    draft, subjects = FeedMapping(changed(kept.entries, changes)), desk.waiting.subjects()
    for entry in changes[::-1][:_MOST_PREVIEWED]:
        rows = _waiting_for(desk, entry, subjects, _SAMPLE)
        personal, counts = _personal(desk, rows), Counter[tuple[str, bool]]()
        first: dict[tuple[str, bool], list[tuple[float, str, str]]] = {}
        for source, some in by_source(rows or _examples(kept, entry, desk.clock())):
            batch = backlog.check(some, source, draft)
            faults = dict(batch.faults)
            for line, waited in enumerate(some):
                cells = _with(entry["name"], waited.about, _safe(waited, personal))
                stored = [r for n, r in zip(batch.lines, batch.rows, strict=True) if n == line]
                said = [_becomes(row, cells) for row in stored]
                said += [f"rejected: {cause_of(faults[line])}"] if line in faults else []
                group = " ".join(row.variable or "" for row in stored), line in faults
                size = next((row.value or 0 for row in stored), 0)
                counts[group] += 1
                first.setdefault(group, []).append((size, _named(cells), "; ".join(said)))
        for group, examples in first.items():
            ends = dict.fromkeys(one[1:] for one in (min(examples), max(examples)))
            for sent, becomes in ends:
                yield Outcome(entry["name"], sent, becomes or "left out", counts[group], group[1])


def apply(desk: Desk, changes: list[Entry]) -> None:
    kept, subjects, examples = feed_mapping(desk.saved), desk.waiting.subjects(), []
    for entry in changes:
        rows = _waiting_for(desk, entry, subjects, 2)
        personal = _personal(desk, rows)
        examples += [_safe(row, personal) | {"of": entry["name"]} for row in rows]
    entries = changed(kept.entries, changes)
    older = {entry["name"] for entry in entries} - {one["of"] for one in examples}
    keep_mapping(desk.saved, entries, examples + [e for e in kept.examples if e["of"] in older])


def _waiting_for(
    desk: Desk, entry: Entry, subjects: Sequence[Sequence[Any]], count: int
) -> list[WaitingRow]:
    """However the feed spells the entry's name. They are the newest of each spelling."""
    mapping = FeedMapping([] if is_removal(entry) else [entry]).mapping
    spelled = [
        (about, word)
        for about, word, *_ in subjects[:MOST_LISTED]
        if (mapping.stated(word) if about == "variable" else mapping.word(about, word) != word)
    ]
    return [row for subject in spelled for row in desk.waiting.newest(subject, count)]


def _examples(kept: FeedMapping, entry: Entry, now: float) -> list[WaitingRow]:
    nobody, time = Row.fact("example", "", None), datetime.fromtimestamp(now, UTC).isoformat()
    about, word = subject_of(entry)
    kept_cells = (one for one in kept.examples if one["of"] == word)
    cells = (_with(word, about, one) | {"time": time} for one in kept_cells)
    return [waiting_row(UnknownRow(nobody, about, word, c, ""), Source(""), now, 0) for c in cells]


def _with(word: str, about: str, cells: dict[str, str]) -> dict[str, str]:
    return cells | {about if about in _ROLES else "value": word}


def _may_show(about: str, word: str, patients: int, personal: bool) -> bool:
    if about == "variable":  # a patient called White must not hide the white cell count
        return patients >= COMMON_PATIENTS or not personal
    from_a_list = about == "unit" or bool(UnknownWord(about, word, 0).choices)
    likely = patients >= COMMON_PATIENTS or (from_a_list and bool(_SHORT.fullmatch(word)))
    return likely and not personal


def _personal(desk: Desk, rows: Collection[WaitingRow]) -> set[str]:
    """Those of the rows' texts that hold a stored name or record number, or the row's own ids."""
    texts, found = set[str](), set[str]()
    for row in rows:
        own = {row.word, *unpacked(row)[1].values()}
        ids = {one for one in (row.stay_id, row.patient_id) if len(one) > 2}
        found |= {text for text in own if ids & {text, *re.split(r"[\s,;:()]+", text)}}
        texts |= own
    return found | desk.journal.people.mentioned_in(texts)


def _safe(row: WaitingRow, personal: Collection[str]) -> dict[str, str]:
    """Free text may hold a name, and a long number may be an id."""
    cells = unpacked(row)[1]
    fit = (role for role, form in _FIT_TO_SHOW.items() if form.fullmatch(cells.get(role, "")))
    return {role: cells[role] for role in fit if cells[role] not in personal}


def _sent(cells: dict[str, str]) -> str:
    return f"{cells.get('value', '(text)')} {cells.get('unit', '')}".strip()


def _named(cells: dict[str, str]) -> str:
    return f"{cells.get('variable', '')}: {_sent(cells)}".removeprefix(": ")


def _becomes(row: Row, cells: dict[str, str]) -> str:
    """Only our own words, and numbers that were fit to show as they were sent."""
    name = row.variable or ""
    kind = (VARIABLES.get(name) or FACTS[name]).kind if name else ""
    numeric = kind in ("measurement", "volume", "rate", "number", "flag") and "value" in cells
    if numeric or kind in ("state", "word"):
        return f"{label_of(name)}: {stored_as(row)}"
    return label_of(name) + (f": {row.text}" if row.text in ANTIBIOTICS else "")
