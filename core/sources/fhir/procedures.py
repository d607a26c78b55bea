"""Procedure: ventilation, dialysis and other machines."""

import re
from collections.abc import Iterator

from ..supports import MACHINE_CHARTED_EVERY
from .asides import UNUSED_PROCEDURE
from .elements import (
    CODES,
    Resource,
    Statement,
    UnusableError,
    codes,
    last_updated,
    later,
    named_like,
    timed,
    words,
)


def procedure_statements(procedure: Resource) -> Iterator[Statement]:
    kind = _kind(procedure.get("code"))
    if kind is None or procedure.get("status") == "preparation":
        raise UnusableError(UNUSED_PROCEDURE)
    start, end = timed(procedure.get("performedDateTime"), procedure.get("performedPeriod", {}))
    if kind.get("begins"):  # a tube stays long after its insertion is completed
        yield Statement(kind["variable"], kind["word"], time=end or start)
        return
    if procedure.get("status") in ("stopped", "on-hold") and "performedPeriod" in procedure:
        end = end or last_updated(procedure, start)
    if end and kind["word"] == "invasive":  # or the last mode that was charted would hold on
        yield Statement("ventilation", "none", time=end)
    if not end and procedure.get("status") not in ("in-progress", "unknown"):
        end = later(start, MACHINE_CHARTED_EVERY)
    yield Statement(kind["variable"], kind["word"], None, start, end)


def names_a_ventilator(procedure: Resource) -> bool:
    return (_kind(procedure.get("code")) or {}).get("word") in ("invasive", "noninvasive")


def _kind(concept: Resource | None) -> Resource | None:
    known, kinds = codes(concept, "snomed"), CODES["procedures"]
    for kind in kinds:
        if any(code in kind["snomed"] for code in known):
            return kind
    for title in words(concept):
        name = re.split(r"(?i) (?:via|through|using) ", title)[0]
        for kind in kinds:
            if re.search(kind["named"], name, re.IGNORECASE):
                return None if named_like("about_a_procedure", name) else kind
    return None
