"""Cultures, with their stains, organisms and susceptibilities."""

import re
from collections.abc import Iterator

from ...concepts.antibiotics import find_antibiotic
from ...concepts.organisms import is_known_organism
from ...concepts.units import conversion
from ...concepts.variables import VARIABLES, spelling_key
from ..fhir.observations import kind_meant
from ..meaning import read_words
from .coded import Coded, unit_of
from .orders import Order
from .people import Said
from .segments import PATTERNS, TABLES, Segment

_VERDICTS = TABLES["susceptibility"]
_FINDINGS = ("grew", "seen")


def drawn(order: Order) -> Iterator[Said]:
    """A culture counts from when it was taken, long before any result."""
    if order.culture and order.obr.code(25) not in ("O", "S") and order.collected:
        cancelled = order.obr.code(25) == "X"
        yield {
            "variable": order.culture,
            "value": "pending",
            "time": order.collected,
            "specimen": order.specimen or order.panel,
            "status": "retracted" * cancelled,
            "event_id": order.event_id("drawn"),
        }


def cultured(
    obx: Segment, code: Coded, name: str, values: list[str], order: Order
) -> list[Said] | None:
    """None for an observation that is no part of a culture."""
    if kind_meant(name, order.mapping) != "culture":
        if (tested := _susceptibility(obx, code, values, order)) is not None:
            return tested
        if not order.culture or code.kinds.isdisjoint(("stain", "isolate", "verdict")):
            return None
        if any(map(is_known_organism, code.words)):  # a test for one organism clears no other
            return None
        name = order.culture
    if "stain" in code.kinds:  # that nothing was seen says little of what will grow
        sentences = (one.strip() for value in values for one in re.split(r"[.;]\s", value))
        values = list(filter(PATTERNS["seen"].search, sentences))
    said = {"variable": name, "specimen": order.specimen or order.panel}
    lines = (PATTERNS["heading"].sub("", value) for value in values)
    # Whatever is no verdict would count as an organism, so free text must show that it is one.
    named = obx.code(2) in ("CE", "CWE", "CNE") or "organism" in code.kinds
    return [said | {"value": line[:200]} for line in lines if line and _is_result(line, named)]


def _is_result(line: str, named: bool) -> bool:
    if read_words("blood_culture", "", "", "", line).word in VARIABLES["blood_culture"].states:
        return True
    if PATTERNS["no_finding"].search(line):
        return False
    return named or is_known_organism(line) or any(PATTERNS[p].search(line) for p in _FINDINGS)


def _susceptibility(
    obx: Segment, code: Coded, values: list[str], order: Order
) -> list[Said] | None:
    drug = next(filter(None, map(find_antibiotic, code.words)), None)
    if not drug:
        return None
    said = (*(flag[1] for flag in obx.repeats(8)), obx[5][1], *values)
    verdict = next(filter(None, (_VERDICTS.get(spelling_key(word)) for word in said)), None)
    of_a_culture = order.culture or order.obr[26][1] or "tested" in code.kinds | order.code.kinds
    if not verdict and not of_a_culture:
        return None
    about = {"drug": drug, "detail": _organism(obx, order)[:200].capitalize()}
    rows = [about | {"variable": verdict}] if verdict else []
    unit = unit_of(obx[6], "mic")
    if values and values[0].lstrip("<>=")[:1].isdigit() and unit and conversion("mic", unit):
        # Of a pair such as 8/4, the second is the inhibitor's.
        rows.append(about | {"variable": "mic", "value": values[0].split("/")[0], "unit": unit})
    return rows


def _organism(obx: Segment, order: Order) -> str:
    """The parent result's, or that of the isolate with the same sub-id, or the only one."""
    parent = order.obr[26]
    if parent[3]:
        return parent[3]
    isolates = (order.parent if parent[1] and order.parent else order).isolates
    sub_id = (parent[2] or obx[4][1]).split(".")[0]
    return isolates.get(sub_id) or ("".join(isolates.values()) if len(isolates) == 1 else "")
