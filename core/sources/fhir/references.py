"""What a reference points at: in its own Bundle, elsewhere in an export, or in an earlier Bundle.

Each Patient and Encounter gets one name, which becomes its patient id or stay id.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Protocol
from urllib.parse import unquote

from .elements import Resource, UnusableError, digest

REFERRED_TO = ("Encounter", "Location", "Medication", "Patient", "Specimen")
_OWNERS = ("Patient", "Encounter")
_TYPE_AND_ID = re.compile(r"(?:^|/)([A-Z]\w+)/([^/?]+)(?:/_history/([^/?]+))?$")
_SEARCH = re.compile(r"(?:^|/)([A-Z]\w+)\?(.*)")
_KEPT_BETWEEN_BUNDLES = ("id", "class", "serviceType", "type")


class Memory(Protocol):
    """Outlasts a Bundle. What concerns a patient has the keys `stay_id` and `patient_id`."""

    def get(self, key: str, /) -> Any: ...

    def __setitem__(self, key: str, value: Any, /) -> None: ...


@dataclass
class Known:
    """A resource that was sent, or one that so far has only been referred to."""

    name: str = ""
    resource: Resource = field(default_factory=dict)
    identifiers: list[list[str]] = field(default_factory=list)
    """Each a system, which may be empty, and a value."""
    patient: str = ""
    sent: bool = True

    def systems_of(self, value: str) -> list[str]:
        """Between Bundles a value is kept as its digest, since it may be a record number."""
        return [system for system, own in self.identifiers if own in (value, digest(value))]


_SEVERAL = Known(sent=False)


class Directory:
    def __init__(self, earlier: Memory | None = None) -> None:
        self._earlier = earlier
        self._known: dict[str, Known] = {}
        self._recalled: dict[str, Known | None] = {}

    def add(self, resource: Resource, url: str | None = None) -> Known:
        kind = resource["resourceType"]
        known = Known(str(resource.get("id") or ""), resource, identifiers(resource))
        if kind in ("Encounter", "Specimen"):
            known.patient = self.named(resource.get("subject"), "Patient", resource).name
        # An address that ends in the id is found by the id.
        keys = [url] if url and not url.endswith(f"/{kind}/{known.name}") else []
        if kind in _OWNERS:
            keys += self._give_name(kind, known, url)
        elif not known.name:
            known.name = _first_value(known) or (url or "").rpartition("/")[2]
        if resource.get("id"):
            keys.append(f"{kind}/{resource['id']}")
        if kind == "Encounter" and known.patient:
            keys.append(f"Encounter of {known.patient}")
        self._enter(kind, known, keys)
        return known

    def all_of(self, kind: str) -> list[Known]:
        found = (k for k in self._known.values() if k.resource.get("resourceType") == kind)
        return list({known.name: known for known in found}.values())

    def find(
        self, reference: Resource | None, kind: str, within: Resource | None = None
    ) -> Resource:
        """Empty when the resource was not sent."""
        address = (reference or {}).get("reference", "")
        if address.startswith("#"):
            contained = (within or {}).get("contained", [])
            return next((each for each in contained if each.get("id") == address[1:]), {})
        return (self._resolved(reference or {}, kind) or _SEVERAL).resource

    def named(
        self, reference: Resource | None, kind: str, within: Resource, patient: str = ""
    ) -> Known:
        """A Patient or an Encounter, whether or not it was sent. Its name may be empty."""
        reference = reference or {}
        if reference.get("reference", "").startswith("#"):
            inner = self.find(reference, kind, within)
            named_by = (inner.get("identifier") or [{}])[0]
            reference = {"identifier": named_by} if inner.get("resourceType") == kind else {}
        found = self._resolved(reference, kind)
        if found is _SEVERAL and kind == "Patient":
            raise UnusableError("its identifier fits several patients")
        if found:
            return found
        address = reference.get("reference", "")
        if name := literal_id(address, kind):
            return Known(name)
        wanted = _identifier_in(reference, kind)
        # The patient's stays are known by other names, so the time will tell which one is meant.
        if kind == "Encounter" and patient and self._get(f"Encounter of {patient}"):
            return Known()
        if not wanted and not address.startswith("urn:"):
            return Known()
        known = Known("", {}, [wanted] if wanted else [], patient, sent=False)
        url = address if address.startswith("urn:") else None
        self._enter(kind, known, [*self._give_name(kind, known, url), *filter(None, [url])])
        return known

    def is_sure(self, patient: str) -> bool:
        """False while a patient is known only by an identifier, and so may have another name."""
        return (self._get(f"Patient named {patient}") or Known()).sent

    def goes_by_identifier(self, patient: str) -> bool:
        """Whether a patient's name here is a hospital's number for them."""
        known = self._get(f"Patient named {patient}") or self._get(f"Patient/{patient}") or Known()
        return any(value == patient.partition("~")[0] for _, value in known.identifiers)

    def mark(self, what: str, stay: str, patient: str) -> None:
        """Note something about a stay, or about its patient when no stay is named."""
        kind = "Encounter" if stay else "Patient"
        self._enter(kind, Known(stay or patient, patient=patient), [f"{what} {stay or patient}"])

    def marked(self, what: str, stay: str, patient: str) -> bool:
        return any(self._get(f"{what} {owner}") for owner in (stay, patient) if owner)

    def _resolved(self, reference: Resource, kind: str) -> Known | None:
        address = reference.get("reference", "")
        name = literal_id(address, kind)
        if name and (found := self._known.get(f"{kind}/{name}")):
            return found
        own_id = address.removeprefix("urn:uuid:") if address.startswith("urn:") else name
        for key in (address, own_id and f"{kind}/{own_id}"):
            found = self._get(key) if key else None
            if found and found.resource.get("resourceType", kind) == kind:
                return found
        wanted = _identifier_in(reference, kind)
        found = self._identified(kind, *wanted) if wanted else None
        # A literal id outranks an identifier that leads to a resource with another.
        return None if name and found and found.resource.get("id", name) != name else found

    def _identified(self, kind: str, system: str, value: str) -> Known | None:
        if system and (found := self._get(f"{kind}?{system}|{value}")):
            return found
        found = self._get(f"{kind}?{value}")
        systems = found.systems_of(value) if found else []
        return found if not system or system in systems or "" in systems else None

    def _give_name(self, kind: str, known: Known, url: str | None) -> list[str]:
        """The name that it was first known by, or else its own. Returns the key that claims it."""
        own_id = known.name
        if own_id and (same := self._get(f"{kind}/{own_id}")):
            known.name = same.name
            return []
        if own_id and kind == "Patient" and self._get(f"Encounter of {own_id}"):  # already in use
            return []
        matches = [self._identified(kind, *each) for each in known.identifiers]
        if url and (before := self._get(url)) and not before.sent:
            matches.append(before)
        for other in filter(None, matches):
            two_ids = own_id and other.resource.get("id")
            if other.name and not two_ids and not _other_patient(known, other):
                known.name = other.name
                return [f"{kind} named {known.name}"]
        anonymous = digest([known.patient, known.resource.get("period", {}).get("start")])
        from_url = (url or "").removeprefix("urn:uuid:").rpartition("/")[2]
        known.name = own_id or _first_value(known) or from_url
        known.name = known.name or (anonymous if kind == "Encounter" else "")
        holder = self._get(f"{kind} named {known.name}") or self._get(f"{kind}/{known.name}")
        if holder and (_other_patient(known, holder) or (known.identifiers and holder.identifiers)):
            known.name += f"~{digest([known.identifiers[:1], known.patient])[:6]}"
        return [f"{kind} named {known.name}"] if known.name and known.name != own_id else []

    def _enter(self, kind: str, known: Known, keys: list[str]) -> None:
        entries = dict.fromkeys(keys, known)
        for system, value in known.identifiers:
            # A later Bundle may give an identifier anew; within one, two holders leave a doubt.
            for key in (f"{kind}?{system}|{value}", f"{kind}?{value}")[not system :]:
                other = self._known.get(key, known)
                if key == f"{kind}?{value}" and (before := self._get(key)):
                    other = other if system in before.systems_of(value) else before
                entries[key] = known if other.name == known.name else _SEVERAL
        self._known |= entries
        if self._earlier is not None and kind in REFERRED_TO:
            for key, entry in entries.items():
                self._earlier[key] = _stored(kind, entry, known)

    def _get(self, key: str) -> Known | None:
        if key in self._known or self._earlier is None:
            return self._known.get(key)
        if key not in self._recalled:
            self._recalled[key] = _recalled(self._earlier.get(key))
        return self._recalled[key]


def identifiers(resource: Resource) -> list[list[str]]:
    listed = resource.get("identifier", [])
    return [[str(each.get("system", "")), str(each["value"])] for each in listed if "value" in each]


def address_parts(address: str) -> tuple[str, str, str | None]:
    """The type, id and version in an address, or empty texts."""
    found = None if "?" in address else _TYPE_AND_ID.search(address)
    return (found[1], unquote(found[2]), found[3]) if found else ("", "", None)


@lru_cache(maxsize=4096)
def literal_id(address: str, kind: str) -> str:
    """The id that an address gives for that type of resource, if any."""
    if "/" not in address and "?" not in address:
        return "" if address.startswith("urn:") else address
    stated, name, _ = address_parts(address)
    return name if stated == kind else dict(_searched(address, kind)).get("_id", "")


def _searched(address: str, kind: str) -> Iterator[tuple[str, str]]:
    found = _SEARCH.search(address) if "?" in address else None
    # Not parse_qs, which would turn the plus sign within an identifier into a space.
    for part in found[2].split("&") if found and found[1] == kind else ():
        name, _, value = part.partition("=")
        yield name, unquote(value)


def _identifier_in(reference: Resource, kind: str) -> list[str] | None:
    if token := dict(_searched(reference.get("reference", ""), kind)).get("identifier"):
        system, _, value = token.partition("|") if "|" in token else ("", "", token)
        return [system, value] if value else None
    if "identifier" in reference and reference.get("type", kind).endswith(kind):
        return next(iter(identifiers({"identifier": [reference["identifier"]]})), None)
    return None


def _first_value(known: Known) -> str:
    return known.identifiers[0][1] if known.identifiers else ""


def _other_patient(one: Known, other: Known) -> bool:
    return bool(one.patient and other.patient and one.patient != other.patient)


def _stored(kind: str, entry: Known, owner: Known) -> Resource:
    """Places and drugs whole. Of the others, only what a reference needs, and no person's name."""
    if kind in ("Location", "Medication"):
        return {key: part for key, part in entry.resource.items() if key != "text"}  # narrative
    kept = {key: entry.resource[key] for key in _KEPT_BETWEEN_BUNDLES if key in entry.resource}
    digested = [[system, digest(value)] for system, value in entry.identifiers]
    return {
        "known": vars(entry) | {"resource": kept | {"resourceType": kind}, "identifiers": digested},
        "stay_id": owner.name if kind == "Encounter" else None,
        "patient_id": (owner.name if kind == "Patient" else owner.patient) or None,
    }


def _recalled(stored: Resource | None) -> Known | None:
    if not stored:
        return None
    if "patient_id" in stored and "known" in stored:
        known = Known(**stored["known"])
        return known if known.name or known.sent else _SEVERAL
    return Known(stored.get("id") or "", stored, identifiers(stored))
