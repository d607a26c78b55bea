"""MIMIC-IV on FHIR, which keeps MIMIC's own item codes where others have LOINC."""

import re

from ...concepts.variables import VARIABLES
from ..cultures import CANCELLED, NEGATIVE, seen_in_stain
from ..mimic_iv.items import ITEMS
from ..raw import CULTURE_TAKES, SUSCEPTIBILITY_TAKES, UNUSED, first_match
from .asides import EMPTY
from .elements import Resource, Statement, UnusableError, codes, later, quantity, words
from .references import Directory

_NEEDS_SPECIMEN = ("pao2", "paco2", "sao2", "gas_fio2", "ph", "base_excess", "drug_level")
_VERDICTS = {"R": "resistant_to", "I": "intermediate_to", "S": "susceptible_to"}
_BY_ITEM = {
    str(item): name
    for table in ("chart", "lab", "output")
    for name, items in ITEMS[table].items()
    for item in items
    if name not in _NEEDS_SPECIMEN
}
_intake_of, _commented = first_match(ITEMS["intake"]), first_match(ITEMS["culture_comments"])


def is_microbiology(observation: Resource) -> bool:
    return "mimic-microbiology" in str(observation.get("code"))


def intake(given: Resource) -> str | None:
    return next(filter(None, map(_intake_of, codes(given.get("category"), "mimic-medadmin"))), None)


def observation_statements(
    observation: Resource, time: str, directory: Directory
) -> list[Statement] | None:
    """None for an observation that has no MIMIC code."""
    concept = observation.get("code")
    if is_microbiology(observation):
        return _microbiology(observation, time, directory)
    items = codes(concept, "CodeSystem/mimic-")
    if not items:
        return None
    is_output = any("Output" in codes(kind) for kind in observation.get("category", []))
    name = _BY_ITEM.get(items[0], "other_output" if is_output else "")
    value, unit = quantity(observation.get("valueQuantity", {}))
    if name == "irrigant":
        name, value = "urine", -abs(value)
    if name not in VARIABLES:
        raise UnusableError(UNUSED)
    value = observation.get("valueString") if value is None else value
    return [Statement(name, value, unit, time, known_at=observation.get("issued"))]


def _microbiology(observation: Resource, time: str, directory: Directory) -> list[Statement]:
    """A susceptibility derives from an organism, and that from the test of a specimen."""
    chain = [observation]
    while len(chain) < 3 and "derivedFrom" in chain[-1]:
        chain.append(directory.find(chain[-1]["derivedFrom"][0], "Observation"))
    test, name = chain[-1], words(observation["code"])[0]
    drawn = test.get("effectiveDateTime", time)
    types = words(directory.find(test.get("specimen"), "Specimen").get("type"))
    specimen = next(iter(types + words(test.get("code"))), "").lower()
    culture = "blood_culture" if "blood culture" in specimen else "other_culture"
    if len(chain) == 3:
        verdict = _VERDICTS.get(next(iter(codes(observation.get("valueCodeableConcept"))), ""))
        if verdict is None:
            raise UnusableError(EMPTY)
        organism = next(iter(words(chain[1].get("code"))), "").capitalize()
        tested = time if time != drawn else later(drawn, SUSCEPTIBILITY_TAKES)
        return [Statement(verdict, None, None, drawn, None, tested, name, organism)]
    comment = test.get("valueString", "")
    kinds = [k for k, named in ITEMS["microbiology_tests"].items() if re.search(named, name, re.I)]
    if len(chain) == 2:
        grown = CANCELLED if name == "CANCELLED" else name
    elif "stain" in kinds and (seen := seen_in_stain(comment)):
        return [
            Statement(
                culture, seen, time=drawn, known_at=later(drawn, CULTURE_TAKES), detail=specimen
            )
        ]
    elif "no_culture" in kinds:
        raise UnusableError(UNUSED)
    else:
        grown = _commented(comment) or NEGATIVE
    result = Statement(
        culture, grown, None, drawn, None, later(drawn, CULTURE_TAKES), None, specimen
    )
    if len(chain) == 2:
        return [result]
    pending = Statement(culture, "pending", time=drawn, detail=specimen)
    # That no fungus grew does not make a specimen negative.
    unsettled = "hasMember" in observation or (kinds and grown == NEGATIVE)
    return [pending] if unsettled else [pending, result]
