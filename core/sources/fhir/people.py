"""Who a patient is: their name, record number and allergies."""

from collections.abc import Iterator

from .elements import Resource, Statement, codes, with_hour, words

ALLERGY = "AllergyIntolerance"
_PREFERRED = ("official", "usual", None, "temp", "anonymous", "nickname")
_OVER = {"refuted", "entered-in-error", "resolved", "inactive"}
_NONE = {"716186003": "no known allergies", "409137002": "no known drug allergies"}  # SNOMED CT
_LONGEST = 200


def identity_statements(patient: Resource) -> Iterator[Statement]:
    names = [one for one in patient.get("name", []) if one.get("use") in _PREFERRED]
    names.sort(key=lambda one: ("end" in one.get("period", {}), _PREFERRED.index(one.get("use"))))
    if name := next(filter(None, map(_written, names)), None):
        yield Statement("patient_name", name, time=said_at(patient))
    numbers = [one for one in patient.get("identifier", []) if one.get("use") != "old"]
    marked = [one for one in numbers if "MR" in codes(one.get("type"))]
    if len(numbers) == 1 and "type" not in numbers[0]:
        marked = numbers
    if marked and "value" in marked[0]:
        yield Statement("record_number", str(marked[0]["value"]), time=said_at(patient))


def allergy_statements(allergy: Resource) -> Iterator[Statement]:
    """One that names no substance is still shown, since none at all would reassure."""
    reactions, code = allergy.get("reaction", []), allergy.get("code")
    substances = [
        *(_NONE[one] for one in codes(code) if one in _NONE),
        *words(code),
        *(word for one in reactions for word in words(one.get("substance"))),
        *(f"code {one}" for one in codes(code)),
        "unnamed substance",
    ]
    signs = (words(sign)[:1] for one in reactions for sign in one.get("manifestation", []))
    detail = ", ".join(word for sign in signs for word in sign)[:_LONGEST]
    yield Statement("allergy", substances[0][:_LONGEST], time=said_at(allergy), detail=detail)


def is_over(allergy: Resource) -> bool:
    statuses = (codes(allergy.get(key)) for key in ("verificationStatus", "clinicalStatus"))
    return any(map(_OVER.intersection, statuses))


def said_at(resource: Resource) -> str | None:
    return with_hour(resource.get("meta", {}).get("lastUpdated"))


def _written(name: Resource) -> str:
    given = name.get("given", [])
    given = given if isinstance(given, str) else " ".join(filter(None, given))
    return (", ".join(filter(None, (name.get("family"), given))) or name.get("text", ""))[:_LONGEST]
