"""Keeps each benchmark's results, and writes the page of current figures from them."""

import json
import os
import platform
import re
import tomllib
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import psutil

from .harness import Measurement

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "build" / "benchmarks"
PAGE = ROOT / "docs" / "figures.md"
KINDS = {"accuracy": "Accuracy", "measure": "Speed"}
AREAS = tomllib.loads(Path(__file__).with_name("published.toml").read_text(encoding="utf-8"))
_HEADER = "| Figure | Through | Input | Measured | Target | Beside |\n|---|---|---|--:|---|---|"
_MISSED = "**missed**"
_INTRODUCTION = """# Figures

The benchmarks write this page. Each section names its command, which prints further figures too and
needs `ATLAS_TEST_DATA` (see [Architecture](architecture.md#tests-and-benchmarks)). Accuracy is
measured on patients kept out of fitting. Each peer or baseline is measured in the same run.

Measured on {machine}. Every missed target is listed, and marked **missed**.
Those cores are shared, and the same work has taken 1.5 times as long on one day as on another,
so compare times only within a section."""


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
    sections = [_section(area) or kept.get(one["title"]) for area, one in AREAS.items()]
    parts = [_INTRODUCTION.format(machine=_machine()), *filter(None, sections)]
    PAGE.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _section(area: str) -> str | None:
    paths = [RESULTS / f"{area}.{kind}.json" for kind in KINDS]
    if not all(path.exists() for path in paths):
        return None
    found = [Measurement(**one) for path in paths for one in json.loads(path.read_text())]
    table = "\n".join([_HEADER, *(_row(one) for one in found if _is_published(one, area))])
    return f"## {AREAS[area]['title']}\n\n`make benchmark ARGS={area}`\n\n{table}"


def _is_published(found: Measurement, area: str) -> bool:
    named = f"{found.feature} | {found.interface} | {found.input}"
    return not found.met or any(re.search(pattern, named) for pattern in AREAS[area]["shows"])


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
