"""The small file that says what a cohort is, and which folder holds it."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..concepts.own import NOTHING_OWN, Own
from ..records import ADMISSION
from ..report import ImportReport
from .checksums import Sums, damaged, fingerprint_of, measure

_FILES = {
    "stays": ("events.parquet", "stays.parquet"),
    "samples": ("labels.parquet", "values.parquet"),
}


@dataclass(frozen=True)
class Manifest:
    name: str
    folder: str
    fingerprint: str
    kind: str
    """Either "stays" or "samples", the second for a sample table."""
    simulated: bool
    size: int
    """How many stays or samples."""
    created: str
    report: ImportReport
    coverage: dict[str, int] = field(default_factory=dict)
    """For each variable, the number of stays that have it."""
    details: dict[str, Any] = field(default_factory=dict)
    """What else its maker recorded, such as the steps of a filter."""
    digests: dict[str, str] = field(default_factory=dict)
    """Of each file. Format 1 has only the fingerprint, which covers them together."""
    own: Own = NOTHING_OWN
    fact_coverage: dict[str, int] = field(default_factory=dict)
    """As `coverage`, for the study's own facts."""
    anchor: str = ADMISSION
    """What its hours count from."""

    @property
    def inherited(self) -> dict[str, list[str]]:
        """Of a saved selection: by site, what its source records, for those left out too."""
        return self.details.get("recorded", {})

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Manifest:
        report, own = ImportReport.from_json(stored["report"]), Own.from_json(stored.get("own", {}))
        return cls(**{**stored, "report": report, "own": own})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"own": self.own.to_json()}

    def verified(self, folder: Path) -> dict[str, Sums]:
        """Reads all of the files in `folder`, and raises unless they are this cohort's."""
        try:
            found = measure(folder)
        except OSError:
            raise damaged(folder) from None
        for name in _FILES[self.kind]:
            if name not in found or self.digests.get(name) not in (None, found[name].digest):
                raise damaged(folder / name)
        found = {name: found[name] for name in _FILES[self.kind]}
        if fingerprint_of(found) != self.fingerprint:
            raise damaged(folder / " or ".join(found))
        return found


def write_manifest(path: Path, manifest: Manifest) -> None:
    stored = json.loads(json.dumps(manifest.to_json()))
    write_durably(path, json.dumps({**stored, "checksum": _checksum(stored)}, indent=1))


def read_manifest(path: Path) -> Manifest:
    try:
        stored = json.loads(path.read_bytes())
        written = stored.pop("checksum", None)
        manifest = Manifest.from_json(stored)
        # A manifest of format 1 has no checksum.
        whole = written in (None, _checksum(stored)) and manifest.kind in _FILES
        if whole and path.with_name(manifest.folder).is_dir():
            return manifest
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    raise damaged(path.with_name(manifest.folder) if whole and written else path)


def write_durably(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")
    flush(path)


def flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _checksum(stored: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(stored).encode()).hexdigest()[:16]
