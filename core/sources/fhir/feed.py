"""A FHIR R4 Bundle, as a live feed sends it."""

from dataclasses import replace
from datetime import datetime

from ...concepts.variables import VARIABLES
from ...errors import AtlasError
from ..options import ReadOptions
from ..plain.batch import Batch
from ..plain.feed import parse_json
from ..plain.mapping import Mapping
from ..plain.standard import IMPLAUSIBLE
from .asides import ARTEFACT
from .bundles import entries_of
from .elements import Resource
from .references import Directory, Memory
from .translation import Translator

_VITALS = {name for name, one in VARIABLES.items() if one.group == "vital"}


def read_bundle(body: bytes) -> Resource:
    bundle = parse_json(body, "The body")
    if not isinstance(bundle, dict) or bundle.get("resourceType") != "Bundle":
        raise AtlasError('The body must be a FHIR Bundle, with "resourceType": "Bundle".')
    if not isinstance(bundle.get("entry", []), list):
        raise AtlasError("The Bundle's entry must be an array.")
    return bundle


def check_bundle(
    body: bytes,
    now: datetime,
    options: ReadOptions | None = None,
    earlier: Memory | None = None,
) -> Batch:
    """Rows are numbered by entry. `earlier` keeps what a later Bundle may refer to."""
    options, directory = options or ReadOptions(), Directory(earlier)
    resources = entries_of(read_bundle(body), directory)
    translator = Translator(directory, Mapping.of(options), options, now=now)
    translator.note_ventilators(resources)
    _, checked, unusable = translator.check("The body", resources)
    return _with_artefacts(Batch.of(checked, len(resources), unusable))


def _with_artefacts(batch: Batch) -> Batch:
    """A loose lead gives a heart rate of 0. No sender can mend that, so it fails no transaction."""
    vitals = {line for line, row in batch.unread if row.variable in _VITALS}
    faults = [
        (line, f"{ARTEFACT}, {why}" if line in vitals and why.startswith(IMPLAUSIBLE) else why)
        for line, why in batch.faults
    ]
    return replace(batch, faults=faults)
