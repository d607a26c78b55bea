"""Whether an antibiotic acts on an organism in blood, by its tests or by its nature."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

from .variables import read_data_file

_FILE = read_data_file(Path(__file__).with_name("organisms.toml"))
_ORGANISMS: dict[str, dict[str, Any]] = _FILE["organisms"]
_BETWEEN_ORGANISMS = re.compile(r"\s*(?:[;&]|,(?!\s*(?i:coag|not|presum))|\band\b|\s\+\s)\s*")
_GENUS = re.compile(r"[A-Z][a-z]+(?:ia|us|um|as|la|er)\b")


class Activity(StrEnum):
    """Each reads on from a drug's name: "vancomycin: resistant by nature"."""

    SUSCEPTIBLE = "susceptible"
    EXPECTED = "not tested, and no resistance by nature"
    INTERMEDIATE = "intermediate"
    UNKNOWN = "activity not known"
    RESISTANT = "resistant"
    INTRINSIC = "resistant by nature"

    @property
    def covers(self) -> bool:
        return self in (Activity.SUSCEPTIBLE, Activity.EXPECTED)

    @property
    def fails(self) -> bool:
        return self in (Activity.RESISTANT, Activity.INTRINSIC)


def drugs_of(names: Iterable[str]) -> frozenset[str]:
    """The drugs that a list of drugs and classes stands for."""
    classes = _FILE["classes"]
    return frozenset().union(*(drugs_of(classes[n]) if n in classes else {n} for n in names))


KNOWN_DRUGS = drugs_of(["antibacterials", "antifungals", *_FILE["not_in_blood"]])


def activity(organism: str, drug: str, tested: Mapping[str, Activity]) -> Activity:
    """How a drug stands against an organism in blood.

    Parameters
    ----------
    organism
        In the laboratory's words: a species, or what a Gram stain showed.
    drug
        A generic name.
    tested
        The laboratory's result for each drug that it has tried on this organism.

    Examples
    --------
    >>> activity("Gram-negative rods", "vancomycin", {})
    <Activity.INTRINSIC: 'resistant by nature'>
    """
    if drug in _FILE["not_in_blood"]:
        return Activity.INTRINSIC
    if drug in tested:
        return tested[drug]
    return _untested(organism, drug, frozenset(name for name in tested if tested[name].fails))


@lru_cache(maxsize=65536)
def _untested(organism: str, drug: str, failed: frozenset[str]) -> Activity:
    lineage = _lineage(organism)
    told = _FILE["named_resistance"].items()
    resisted = failed | {name for name, pattern in told if _fits(pattern, organism)}
    implied = (entry.get("implies", {}).get(name, []) for entry in lineage for name in resisted)
    if drug in resisted.union(*map(drugs_of, implied)):
        return Activity.RESISTANT
    if any(drug in drugs_of(entry.get("resists", [])) for entry in lineage):
        return Activity.INTRINSIC
    return Activity.EXPECTED if lineage and drug in KNOWN_DRUGS else Activity.UNKNOWN


def is_skin_flora(organism: str) -> bool:
    """Whether it is a likely contaminant, when only one set of blood has grown it."""
    return any(entry.get("skin") for entry in _lineage(organism))


def organisms_in(result: str) -> list[str]:
    """One result may name several: "Gram-negative rods, Gram-positive cocci in chains"."""
    parts = _BETWEEN_ORGANISMS.split(result)
    named = [part for part in parts if _lineage(part) or _GENUS.match(part)]
    return named if len(named) > 1 else [result]


@lru_cache(maxsize=4096)
def _lineage(organism: str) -> tuple[dict[str, Any], ...]:
    """Its entry and those of its broader kinds; empty for an organism that is not known."""
    fitting = (n for n, e in _ORGANISMS.items() if "named" in e and _fits(e["named"], organism))
    return tuple(_and_broader(next(fitting, None)))


def _and_broader(name: str | None) -> Iterator[dict[str, Any]]:
    while name:
        yield _ORGANISMS[name]
        name = _ORGANISMS[name].get("kind_of")


def _fits(pattern: str, organism: str) -> bool:
    return bool(re.search(pattern, organism.casefold()))
