"""FHIR R4: a bulk export of NDJSON files, or Bundles saved as JSON."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import orjson

from ...concepts.variables import VARIABLES
from ...errors import AtlasError
from ...records import Cohort
from ...report import ImportReport
from ..files import Member, Source
from ..options import ReadOptions
from ..plain.assembly import batches, final_rows
from ..plain.mapping import Mapping
from ..plain.pseudonyms import Identities
from ..plain.review import Review
from ..plain.rows import Rows
from ..text import open_text, read_text
from .asides import OUTPATIENT
from .bundles import Entry, all_entered, entered, entries_of, is_bundle, is_referred_to
from .elements import MALFORMED
from .encounters import icu_stays
from .references import REFERRED_TO, Directory
from .translation import Translator, names_its_ventilator

TITLE = "FHIR R4"
_RESOURCES_AT_ONCE = 100_000
_LONG_LINE = 1 << 20
# The first pass parses a line only if it holds one of these.
_MARKS = [f'"{kind}"' for kind in (*REFERRED_TO, "Bundle", "Procedure")]
_MARKS += ["mimic-micro", "entilat", "Vent", *VARIABLES["ventilation"].loinc]
_SURVEYED = [mark.encode() for mark in _MARKS]


def recognises(source: Source) -> bool:
    return bool(_members(source))


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    members = _members(source)
    translator = _surveyed(members, options)
    if translator.stays:
        report.note(
            "Only the ICU encounters are stays. Rows of other encounters join them by time."
        )
    parts, review, identities = [], Review(report), Identities()
    for count, member in enumerate(members):
        options.progress(0.2 + 0.7 * count / len(members), f"Reading {member.name}")
        entries = _entries(member, options, translator.directory)
        # Each is translated as it is read, while its Bundle's own addresses still hold.
        for first in entries:
            chunk = chain([first], islice(entries, _RESOURCES_AT_ONCE))
            rows, checked, unusable = translator.check(member.name, chunk)
            review.count(checked)
            identities.note(checked)
            for number, reason in unusable:
                report.leave_out(reason, 1, [f"{member.name}, row {number}"])
            parts.append(rows)
    review.conclude()
    rows = Rows.drained(parts)
    for patient in rows["patient_id"].distinct:
        if translator.directory.goes_by_identifier(patient):
            identities.add_number("patient_id", patient, patient)
    rows = identities.hidden(rows, options.pseudonym, report)
    if not rows["stay_id"].filled.any():
        if visits := report.left_out.get(OUTPATIENT):
            raise AtlasError(
                f"{source.path} is FHIR, but holds no stay: its {visits.count:,} encounters are "
                "all outpatient visits. Export inpatient, emergency or ICU encounters."
            )
        report.note("There are no encounters, so each patient's record is one stay.")
        rows = rows.assign(stay_id=rows["patient_id"])
    yield from batches(final_rows(rows, options.zone, report), report)


def _members(source: Source) -> list[Member]:
    json = (member for member in source.members if member.format in ("ndjson", "jsonl", "json"))
    return [member for member in json if '"resourceType"' in read_text(member, None, _LONG_LINE)]


def _surveyed(members: list[Member], options: ReadOptions) -> Translator:
    """A first pass, after which the order of the resources no longer matters."""
    directory, mapping = Directory(), Mapping.of(options)
    waiting, ventilated = [], {}
    for count, member in enumerate(members):
        options.progress(0.2 * count / len(members), f"Finding the stays in {member.name}")
        for entry in _entries(member, options, directory, first_pass=True):
            if names_its_ventilator(entry, mapping):
                ventilated[str([entry.resource.get(k) for k in ("subject", "encounter")])] = entry
            elif is_referred_to(entry) and not entry.name:
                waiting.append(entry)
    all_entered(waiting, directory)
    stays = None
    with suppress(*MALFORMED):
        stays = icu_stays(directory)
    translator = Translator(directory, mapping, options, stays)
    translator.note_ventilators(ventilated.values())
    return translator


def _entries(
    member: Member, options: ReadOptions, directory: Directory, first_pass: bool = False
) -> Iterator[Entry]:
    """Each resource with its line, or with its place in the file's one Bundle."""
    for line, document in _documents(member, options, first_pass):
        if is_bundle(document):
            entries = entries_of(document, directory)
            yield from (entry._replace(number=line or entry.number) for entry in entries)
            continue
        for place, resource in enumerate(document if isinstance(document, list) else [document], 1):
            entry = Entry(line or place, resource)
            yield entry if first_pass else entered(entry, directory)


def _documents(member: Member, options: ReadOptions, first_pass: bool) -> Iterator[tuple[int, Any]]:
    """Each line's JSON with its number, or the whole file's with 0."""
    if member.format == "json":
        try:
            yield 0, _parsed(member, read_text(member, options.encoding).encode())
        except orjson.JSONDecodeError as error:
            raise AtlasError(f"{member.name} is not valid JSON: {error}") from error
        return
    with open_text(member, options.encoding) as lines:
        for number, line in enumerate(lines, 1):
            if not number % 4096:
                member.budget.count(member.name, number, 0)
            if line.isspace() or (first_pass and not any(map(line.__contains__, _SURVEYED))):
                continue
            try:
                yield number, _parsed(member, line.removeprefix(BOM_UTF8))
            except orjson.JSONDecodeError:
                yield number, None


def _parsed(member: Member, text: bytes) -> Any:
    if len(text) > _LONG_LINE:  # an empty object takes thirty times its two bytes
        objects = text.count(b"{") + text.count(b"[")
        member.budget.count(member.name, objects, text.count(b","))
    return orjson.loads(text)
