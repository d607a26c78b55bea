"""A Bundle's entries, with each DELETE turned into a resource that was entered in error."""

from contextlib import suppress
from typing import Any, NamedTuple

from .asides import UNDONE
from .elements import MALFORMED, Resource, UnusableError
from .mimic import is_microbiology
from .references import REFERRED_TO, Directory, address_parts


class Entry(NamedTuple):
    number: int
    resource: Any
    """As sent, or the UnusableError that says why it is none."""
    url: str | None = None
    name: str = ""
    """Of a Patient or an Encounter, once it is in the directory."""


def is_bundle(document: Any) -> bool:
    is_resource = isinstance(document, dict) and document.get("resourceType") == "Bundle"
    return is_resource and isinstance(document.get("entry", []), list)


def entries_of(bundle: Resource, directory: Directory) -> list[Entry]:
    """Numbered from 1, and entered in the directory."""
    listed, entries = bundle.get("entry") or [], []
    newest = _newest_versions(listed)
    for number, entry in enumerate(listed, 1):
        try:
            if entry.get("request", {}).get("method") == "DELETE":
                resource, name = _deleted(entry, newest, directory)
                entries.append(Entry(number, resource, name=name))
            else:
                entries.append(Entry(number, entry.get("resource"), entry.get("fullUrl")))
        except UnusableError as error:
            entries.append(Entry(number, error))
        except MALFORMED:
            entries.append(Entry(number, None))
    return all_entered(entries, directory)


def all_entered(entries: list[Entry], directory: Directory) -> list[Entry]:
    """Patients go first, since the others name theirs."""
    entries = list(entries)
    for place in sorted(range(len(entries)), key=lambda p: kind_of(entries[p]) != "Patient"):
        entries[place] = entered(entries[place], directory)
    return entries


def kind_of(entry: Entry) -> str:
    kind = entry.resource.get("resourceType") if isinstance(entry.resource, dict) else ""
    return kind if isinstance(kind, str) else ""


def is_referred_to(entry: Entry) -> bool:
    kind = kind_of(entry)
    return kind in REFERRED_TO or (kind == "Observation" and is_microbiology(entry.resource))


def entered(entry: Entry, directory: Directory) -> Entry:
    """With its name, if it is of a kind to which others refer."""
    try:
        if not is_referred_to(entry) or entry.name:
            return entry
        return entry._replace(name=directory.add(entry.resource, entry.url).name)
    except UnusableError as error:
        return entry._replace(resource=error)
    except MALFORMED:
        return entry._replace(resource=None)


def _newest_versions(listed: list[Any]) -> dict[tuple[str, str], int]:
    newest: dict[tuple[str, str], int] = {}
    for entry in listed:
        with suppress(*MALFORMED):
            resource = entry["resource"]
            key = resource["resourceType"], resource["id"]
            newest[key] = max(newest.get(key, 0), int(resource["meta"]["versionId"]))
    return newest


def _deleted(
    entry: Resource, newest: dict[tuple[str, str], int], directory: Directory
) -> tuple[Resource, str]:
    address = entry["request"].get("url") or entry["fullUrl"]
    kind, own_id, version = address_parts(address)
    kind = kind or address.partition("?")[0].rpartition("/")[2]
    version = version or entry.get("response", {}).get("etag", "").strip('W/"')
    if version.isdecimal() and newest.get((kind, own_id), 0) > int(version):
        raise UnusableError(UNDONE)
    name = own_id
    if kind in ("Patient", "Encounter"):
        found = directory.named({"reference": address}, kind, {})
        name = found.name if found.sent else ""
        own_id = own_id or found.resource.get("id") or name
    if not name:
        raise UnusableError("a deletion must give the resource's id")
    return {"resourceType": kind, "id": own_id, "status": "entered-in-error"}, name
