"""Resources as rows of the long table, which then pass the same checks as any other."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...concepts.variables import by_spelling
from ..cells import Cells
from ..grid import grid_of
from ..meaning import EXCLUSIONS, NOT_DONE
from ..options import ReadOptions
from ..plain.checking import UNKNOWN_NAME, Checked, check
from ..plain.layout import Layout
from ..plain.mapping import Mapping
from ..plain.rows import Rows
from ..plain.standard import NO_VALUE
from .asides import OTHER_TYPE, OUTPATIENT
from .bundles import Entry, kind_of
from .elements import (
    CODES,
    COLUMNS,
    MALFORMED,
    Resource,
    Statement,
    UnusableError,
    codes,
    digest,
    with_hour,
    words,
)
from .encounters import encounter_statements, is_outpatient, patient_statements
from .medications import medication_statements, order_statements
from .observations import names_a_mode, observation_statements
from .people import ALLERGY, allergy_statements, is_over, said_at
from .procedures import names_a_ventilator, procedure_statements
from .references import REFERRED_TO, Directory, identifiers, literal_id

_VENTILATOR = "Ventilator of"
_BACKGROUND = (
    *REFERRED_TO,
    "Device",
    "MessageHeader",
    "Organization",
    "Practitioner",
    "Provenance",
)
_STATUSES = {kind: by_spelling(statuses) for kind, statuses in CODES["statuses"].items()}
KINDS = {*REFERRED_TO, *_STATUSES, ALLERGY}
_SUBJECT_MATTER = ("code", "medicationCodeableConcept")
_TIMES = ("effectiveDateTime", "effectiveInstant", "performedDateTime", "authoredOn")
_NO_SUCH_RESULT = (*EXCLUSIONS, NO_VALUE, UNKNOWN_NAME)


class _Line(NamedTuple):
    cells: tuple[Any, ...]
    number: int
    revision: float
    version: str


@dataclass(frozen=True)
class Translator:
    directory: Directory
    mapping: Mapping
    options: ReadOptions
    stays: dict[str, str] | None = None
    """The stay id of each encounter that is one; None when every encounter is."""
    now: datetime | None = None

    def note_ventilators(self, entries: Iterable[Entry]) -> None:
        """Before any is checked, note the stays whose record names their kind of ventilator."""
        for entry in entries:
            if names_its_ventilator(entry, self.mapping):
                with suppress(UnusableError, *MALFORMED):
                    self.directory.mark(_VENTILATOR, *self._owners(entry))

    def check(
        self, name: str, entries: Iterable[Entry]
    ) -> tuple[Rows, Checked, list[tuple[int, str]]]:
        """The good rows of these entries, the check itself, and the unusable ones by number."""
        table: list[_Line] = []
        unusable, amended = [], set()
        for entry in entries:
            try:
                rows = list(self._rows(entry))
                revision, version = _revision(entry.resource), rows and digest(entry.resource)
                if rows and _is_amendment(entry.resource):
                    amended.add(str(version))
            except UnusableError as error:
                unusable.append((entry.number, str(error)))
            except MALFORMED:
                unusable.append((entry.number, "not a valid FHIR R4 resource"))
            else:
                table += [_Line(row, entry.number, revision, str(version)) for row in rows]
        checked = self._checked(name, table)
        if withdrawn := _withdrawals(table, checked, amended):
            table += withdrawn
            checked = self._checked(name, table)
        source = checked.entries.row
        numbered = np.array([line.revision for line in table], "float64")[source]
        versions = Cells.of(line.version for line in table).take(source)
        checked = replace(checked, listed=checked.listed.assign(revision=numbered, digest=versions))
        return checked.rows, checked, unusable

    def _checked(self, name: str, table: list[_Line]) -> Checked:
        cells, numbers = [line.cells for line in table], [line.number for line in table]
        layout = Layout.of(grid_of(name, COLUMNS, cells, numbers), Mapping())
        return check(layout, self.mapping, self.options, self.now, needs_stay=False)

    def _rows(self, entry: Entry) -> Iterator[tuple[Any, ...]]:
        resource = entry.resource
        if not _is_read(resource):
            return
        kind = resource["resourceType"]
        stay, patient = self._owners(entry)
        if kind == "Encounter" and not stay and self.stays is not None:
            return
        status, event_id = _status(resource), _event_id(entry, patient or stay)
        if kind == "Encounter" and self.stays is None and is_outpatient(resource):
            # A feed may have sent its results first. Until it is over, it may become an admission.
            if not self.now or status == "preliminary":
                raise UnusableError(OUTPATIENT)
            status = "retracted"
        withdrawn = _withdrawn(resource)
        if status == "retracted" and event_id:
            yield stay, patient, status, event_id, *withdrawn
            return
        if not stay and not patient:
            raise UnusableError("names neither an encounter nor a patient")
        try:
            statements = list(self._statements(resource, stay, patient))
        except UnusableError as error:
            absent = "dataAbsentReason" in resource or str(error) == NOT_DONE
            if status != "corrected" or not event_id or not absent:
                raise
            status, statements = "retracted", [withdrawn]
        for statement in statements:
            yield stay, patient, status, event_id, *statement

    def _owners(self, entry: Entry) -> tuple[str, str]:
        resource, kind, named = entry.resource, kind_of(entry), self.directory.named
        if kind == "Patient":
            return "", entry.name
        if kind == ALLERGY:
            return "", named(resource.get("patient"), "Patient", resource).name
        subject = named(resource.get("subject"), "Patient", resource)
        encounter, patient = entry.name, subject.name
        if kind != "Encounter":
            reference = resource.get("encounter") or resource.get("context")
            visit = named(reference, "Encounter", resource, patient)
            if visit.patient and not (patient and subject.sent):
                patient = visit.patient
            elif visit.patient not in ("", patient) and self.directory.is_sure(visit.patient):
                raise UnusableError("its subject is not the patient of its encounter")
            encounter = "" if self.stays is None and is_outpatient(visit.resource) else visit.name
        return encounter if self.stays is None else self.stays.get(encounter, ""), patient

    def _statements(self, resource: Resource, stay: str, patient: str) -> Iterator[Statement]:
        match resource["resourceType"]:
            case "Patient":
                return patient_statements(resource)
            case "AllergyIntolerance":
                return allergy_statements(resource)
            case "Encounter":
                return encounter_statements(resource, self.directory)
            case "Observation":
                named = partial(self.directory.marked, _VENTILATOR, stay, patient)
                return observation_statements(resource, self.directory, self.mapping, named)
            case "Procedure":
                return procedure_statements(resource)
            case "MedicationRequest":
                return order_statements(resource, self.directory)
        return medication_statements(resource, self.directory, self.mapping)


def _withdrawn(resource: Resource) -> Statement:
    if resource["resourceType"] == ALLERGY:
        return Statement("allergy", time=said_at(resource))
    if resource["resourceType"] == "Encounter":
        return Statement("admitted")
    return Statement("", known_at=with_hour(resource.get("issued")))


def _is_amendment(resource: Resource) -> bool:
    version = str(resource.get("meta", {}).get("versionId", "1"))
    return resource.get("status") in ("amended", "corrected") or version != "1"


def _withdrawals(table: list[_Line], checked: Checked, amended: set[str]) -> list[_Line]:
    """An amendment that leaves no result, as a venous specimen does, ends the earlier version.

    A fault that the sender can mend, such as a missing unit, does not.
    """
    if not amended:
        return []
    lines = checked.entries.row
    emptied = amended - {table[row].version for row in lines[checked.kept].tolist()}
    found = {}
    for reason, entries in checked.faults.by_reason():
        for row in lines[entries].tolist() if reason in _NO_SUCH_RESULT else ():
            stay, patient, _, event_id, *said = (line := table[row]).cells
            if event_id and line.version in emptied:
                nothing = Statement("", known_at=Statement(*said).known_at)
                found[line.version] = line._replace(
                    cells=(stay, patient, "retracted", event_id, *nothing)
                )
    return list(found.values())


def names_its_ventilator(entry: Entry, mapping: Mapping) -> bool:
    resource, kind = entry.resource, kind_of(entry)
    if kind == "Observation" and "valueQuantity" in resource and "component" not in resource:
        return False
    with suppress(UnusableError, *MALFORMED):
        told = kind == "Procedure" and names_a_ventilator(resource)
        told = told or (kind == "Observation" and names_a_mode(resource, mapping))
        return told and _status(resource) != "retracted"
    return False


def _is_read(resource: Resource | UnusableError) -> bool:
    """False for what only gives background, and so needs no word in the report."""
    if isinstance(resource, UnusableError):
        raise resource
    kind = resource["resourceType"]
    if kind not in ("Patient", ALLERGY, *_STATUSES):
        if kind in _BACKGROUND:
            return False
        raise UnusableError(f"{OTHER_TYPE} ({kind[:40]})")
    if resource.get("modifierExtension"):  # the specification forbids ignoring one
        raise UnusableError("has a modifierExtension")
    return True


def _event_id(entry: Entry, owner: str) -> str:
    """Shared by the versions of one resource, and by nothing else."""
    resource, kind, url = entry.resource, entry.resource["resourceType"], entry.url or ""
    if name := resource.get("id") or entry.name or literal_id(url if "/" in url else "", kind):
        return f"{kind}/{name}"
    # Senders give one order number to a whole panel, and the same urn to each Bundle's first entry.
    marks: list[Any] = identifiers(resource)[:1]
    if not marks and url:
        period = resource.get("effectivePeriod") or resource.get("performedPeriod") or {}
        marks = [url, period.get("start"), *map(resource.get, _TIMES)]
    about = [codes(resource.get(key))[:1] or words(resource.get(key)) for key in _SUBJECT_MATTER]
    return f"{kind}/{digest([owner, marks, about])}" if marks else ""


def _status(resource: Resource) -> str:
    kind, status = resource["resourceType"], resource.get("status", "unknown")
    if kind == ALLERGY:
        return "retracted" if status == "entered-in-error" or is_over(resource) else ""
    if kind == "Patient":
        return (
            "retracted" if status == "entered-in-error" else "corrected" if _dead(resource) else ""
        )
    if found := _STATUSES[kind].get(status.replace("-", "")):
        return found
    raise UnusableError(f"unknown status ({status[:40]})")


def _dead(patient: Resource) -> bool:
    return "deceasedDateTime" in patient or patient.get("deceasedBoolean") is True


def _revision(resource: Resource) -> float:
    """A version's id need not be a number, nor in order, so its time comes first."""
    meta = resource.get("meta", {})
    if "lastUpdated" in meta:
        return datetime.fromisoformat(meta["lastUpdated"]).timestamp()
    version = str(meta.get("versionId", ""))
    return float(version) if version.isdecimal() and len(version) < 16 else np.nan
