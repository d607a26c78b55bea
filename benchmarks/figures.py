"""Keeps each benchmark's results, and writes the page of current figures from them."""

import json
import os
import platform
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import psutil

from .harness import Measurement

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "build" / "benchmarks"
PAGE = ROOT / "docs" / "figures.md"
KINDS = {"accuracy": "Accuracy", "measure": "Speed"}
AREAS = {
    "scoring": "Scoring MIMIC-IV",
    "readers": "Other published databases",
    "tables": "Plain tables and FHIR",
    "hl7_files": "HL7 files",
    "livemap": "Live map",
    "warning": "Early warning",
    "timelines": "Timelines",
    "family": "Digital families",
    "policy": "Antibiotic policy",
    "dosing": "SOFA forecast and doses",
    "transport": "Models at other hospitals",
    "study": "A study and the unit's report",
    "interfaces": "Commands and Python",
    "size": "A cohort of 200,000 stays",
    "pages": "Pages",
    "ward": "The ward under load",
    "hl7": "HL7 over MLLP",
    "ward_month": "The ward over a month",
}
_HEADER = "| Figure | Through | Input | Measured | Target | Beside |\n|---|---|---|--:|---|---|"
_MISSED = "**missed**"
_INTRODUCTION = """# Figures

The benchmarks write this page. Each section names its command; `make benchmark` runs them all, and
needs `ATLAS_TEST_DATA` (see [Architecture](architecture.md#tests-and-benchmarks)). Accuracy is
measured on patients kept out of fitting. Each peer or baseline is measured in the same run.

Measured on {machine}. {met} of {targets} targets are met; the others are marked **missed**."""


def measure_and_keep(area: str, kind: str) -> None:
    found = []
    for measurement in getattr(import_module(f"benchmarks.{area}"), kind, list)():
        print(_row(measurement), flush=True)
        found.append(asdict(measurement))
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{area}.{kind}.json").write_text(json.dumps(found, default=float))


def write_page() -> None:
    """An area that has no complete result keeps the section that the page has."""
    _, *written = PAGE.read_text(encoding="utf-8").split("\n## ")
    kept = {section.partition("\n")[0]: f"## {section.strip()}" for section in written}
    sections = [_section(area) or kept.get(title) for area, title in AREAS.items()]
    body = "\n\n".join(filter(None, sections))
    rows = [line.split(" | ") for line in body.splitlines() if line.startswith("| ")]
    targets = [row[4] for row in rows if row[4] not in ("", "Target")]
    met = sum(_MISSED not in target for target in targets)
    introduction = _INTRODUCTION.format(machine=_machine(), met=met, targets=len(targets))
    PAGE.write_text(f"{introduction}\n\n{body}\n", encoding="utf-8")


def _section(area: str) -> str | None:
    paths = [RESULTS / f"{area}.{kind}.json" for kind in KINDS]
    if not all(path.exists() for path in paths):
        return None
    found = [[Measurement(**one) for one in json.loads(path.read_text())] for path in paths]
    tables = ["\n".join([_HEADER, *map(_row, rows)]) for rows in found if rows]
    return "\n\n".join([f"## {AREAS[area]}", f"`make benchmark ARGS={area}`", *tables])


def _row(found: Measurement) -> str:
    target = _target(found) + ("" if found.met else f", {_MISSED}")
    shown = _number(found.value)
    if not found.met and shown in _target(found).split():  # rounding would hide a narrow miss
        shown = f"{found.value:,.5g}"
    value = f"{shown} {found.unit}".strip()
    cells = (found.feature, found.interface, found.input, value, target, found.beside)
    return f"| {' | '.join(cells)} |"


def _target(found: Measurement) -> str:
    low, high = (None if end is None else _number(end) for end in (found.at_least, found.at_most))
    if low and high:
        return low if low == high else f"{low} to {high}"
    return f"≥ {low}" if low else f"≤ {high}" if high else ""


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{4 if abs(value) >= 10 else 3}g}"


def _machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    system, python = f"{platform.system()} {platform.machine()}", platform.python_version()
    return f"{system} with {os.cpu_count()} cores and {memory:.0f} GB, under Python {python}"
