"""Patients, and their admissions, transfers, discharges and deaths."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from .elements import (
    CODES,
    Resource,
    Statement,
    codes,
    named_like,
    with_hour,
    words,
)
from .people import identity_statements
from .references import Directory, literal_id

_DEEPEST_PLACE = 8
_KINDS = {"bd": "bed", "wa": "ward", "ro": "room"}


def patient_statements(patient: Resource) -> Iterator[Statement]:
    yield from identity_statements(patient)
    if patient.get("gender") in ("female", "male"):
        yield Statement("sex", patient["gender"])
    if born := patient.get("birthDate"):
        middle, known = {4: ("-07-01", "year"), 7: ("-15", "month")}.get(len(born), ("", None))
        yield Statement("born", born + middle, detail=known)
    death = patient.get("deceasedDateTime", "")
    if len(death) >= len("2024-03-01"):
        yield Statement("died_at", death)
    elif death or patient.get("deceasedBoolean") is True:
        yield Statement("died_at", "yes")


def encounter_statements(encounter: Resource, directory: Directory) -> Iterator[Statement]:
    if encounter.get("status") == "planned":
        return
    period = encounter.get("period", {})
    start, end = with_hour(period.get("start")), with_hour(period.get("end"))
    if start:
        yield Statement("admitted", start)
    for kind, name, since in _places(encounter, directory):
        yield Statement(kind, name, time=since or start)
    if encounter.get("status") == "finished":
        yield Statement("outcome", "died" if _died(encounter) else "discharged", time=end)
    whole = directory.find(encounter.get("partOf"), "Encounter") or encounter
    if "dischargeDisposition" in whole.get("hospitalization", {}):
        yield Statement("hospital_death", _died(whole))


def icu_stays(directory: Directory) -> dict[str, str] | None:
    """The stay id of each ICU encounter, where an export nests them within hospital encounters."""
    stays = {}
    for known in directory.all_of("Encounter"):
        numbers = [value for system, value in known.identifiers if system.endswith("-icu")]
        if "partOf" in known.resource and (numbers or _intensive(known.resource)):
            stays[known.name] = next(iter(numbers), known.name)
    return stays or None


def is_outpatient(encounter: Resource) -> bool:
    kind = str(encounter.get("class", {}).get("code", "")).upper()
    return kind in CODES["outpatient"] and not _intensive(encounter)


def _intensive(encounter: Resource) -> bool:
    kinds = [encounter.get("serviceType"), *encounter.get("type", [])]
    return named_like("intensive_care", *(w for kind in kinds for w in words(kind) + codes(kind)))


def _died(encounter: Resource) -> bool:
    disposition = encounter.get("hospitalization", {}).get("dischargeDisposition")
    return named_like("death", *codes(disposition), *words(disposition))


def _places(encounter: Resource, directory: Directory) -> Iterator[tuple[str, str, str | None]]:
    """Each ward and bed, and since when."""
    entries = [
        e for e in encounter.get("location", []) if e.get("status") not in ("planned", "reserved")
    ]
    if any(entry.get("status") != "completed" for entry in entries):
        # Without a time, a place that was left could not be told from the present one.
        entries = [
            e for e in entries if e.get("status") != "completed" or "start" in e.get("period", {})
        ]
    places: dict[str | None, dict[str, str]] = {}
    for entry in entries:
        found = places.setdefault(with_hour(entry.get("period", {}).get("start")), {})
        for kind, name in _with_parents(entry, encounter, directory):
            kind = kind or ("bed" if "ward" in found else "ward")
            found[kind] = name
    for since, found in places.items():
        if "ward" in found:
            yield "ward", found["ward"], since
        if bed := found.get("bed") or found.get("room"):
            yield "bed", bed, since


def _with_parents(
    entry: Resource, encounter: Resource, directory: Directory
) -> list[tuple[str, str]]:
    """The kind and name of a place and of what it is part of. The kind is empty when unknown."""
    chain: list[tuple[str, str]] = []
    reference, stated = entry.get("location"), entry.get("physicalType")
    while reference and len(chain) < _DEEPEST_PLACE:
        place = directory.find(reference, "Location", encounter)
        address, number = reference.get("reference", ""), reference.get("identifier", {})
        names = (place.get("name"), reference.get("display"), place.get("id"), number.get("value"))
        unsent = literal_id(address, "Location") or re.split("[=|:]", unquote(address))[-1]
        name = next(filter(None, names), unsent)
        types = codes(stated or place.get("physicalType"))
        kind = next((_KINDS[code] for code in types if code in _KINDS), "other" if types else "")
        if not kind and (re.match("bed", name, re.IGNORECASE) or (not chain and "partOf" in place)):
            kind = "bed"
        elif not kind and chain:
            kind = "other" if any(known == "ward" for known, _ in chain) else "ward"
        chain.append((kind, name))
        reference, stated = place.get("partOf"), None
    return chain
