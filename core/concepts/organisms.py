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
_BETWEEN_ORGANISMS = re.compile(
    r"(?i)(\s*(?:[;&/\n]|,(?!\s*(?:coag|not|presum))|\b(?:and|with)\b"
    r"|(?<!gram)(?<!gram )\+(?!ve|\)))\s*)"
)
_GENUS = re.compile(r"(?:[A-Z][a-z]+|[a-z]{6,})(?:ia|(?<!o)us|um|as|la|er)\b")
"""Importing leaves only a result's first word with a capital."""
_ACRONYMS = r"m[rs]s[ae]|[ov]rsa|vre|esbl|ctx.?m|cre|cpe|kpc|ndm|vim|oxa.?48|gn[rb]|gpc"
_MARKER = rf"\b(?:{_ACRONYMS}|mec[ac]|van[ab]|carbapenemase|aureus)\b"
_DENIED = re.compile(
    rf"\b(?:no[nt]?|negative for)\W+{_MARKER}|{_MARKER}\W+(?:not \w+|neg\w*)(?=\s*(?:[,;.)]|$))"
)
_GRAM_SIGN = re.compile(r"\bg(?:ram)?\W*?(?:(\+|pos)|-(?!\W*(?:pos|neg|var|stain))|neg)\w*\)?")
_STAIN = re.compile(r"gram|gpc|gn[rb]|(budding )?yeast")
_BARE_GROWTH = re.compile(r"gram stain of|(pos|positive|growth)$")


class Activity(StrEnum):
    """Each reads on from a drug's name: "vancomycin: resistant by nature"."""

    SUSCEPTIBLE = "susceptible"
    EXPECTED = "not tested, and no resistance by nature"
    INTERMEDIATE = "intermediate"
    UNKNOWN = "activity not known"
    RESISTANT = "resistant"
    INTRINSIC = "resistant by nature"
    NO_TREATMENT = "not counted, as it is mostly no treatment of sepsis"

    @property
    def covers(self) -> bool:
        return self in (Activity.SUSCEPTIBLE, Activity.EXPECTED)

    @property
    def fails(self) -> bool:
        return self in (Activity.RESISTANT, Activity.INTRINSIC, Activity.NO_TREATMENT)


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
    told = (one["resists"] for one in _FILE["named_resistance"] if _fits(one["named"], organism))
    implied = (entry.get("implies", {}).get(name, []) for entry in lineage for name in failed)
    if any(drug in drugs_of(names) for names in (*told, *implied)):
        return Activity.RESISTANT
    if any(drug in drugs_of(entry.get("resists", [])) for entry in lineage):
        return Activity.INTRINSIC
    return Activity.EXPECTED if lineage and drug in KNOWN_DRUGS else Activity.UNKNOWN


@lru_cache(maxsize=4096)
def is_skin_flora(organism: str) -> bool:
    """Whether it is a likely contaminant, when only one set of blood has grown it."""
    lineage = _lineage(organism)
    alone = (_ORGANISMS[name] in lineage for name in _fitting(organism))
    return any(entry.get("skin") for entry in lineage) and all(alone)


@lru_cache(maxsize=4096)
def same_kind(one: str, other: str) -> bool:
    """Whether the table takes them for one organism, as it does `S. aureus` and `Staph aureus`."""
    return one.casefold() == other.casefold() or _lineage(one)[:1] == _lineage(other)[:1] != ()


def exactness(organism: str) -> int:
    """0 for growth that is not described, 1 for what a stain showed, and 2 for a name."""
    words = _plainly(organism)
    return 0 if _BARE_GROWTH.match(words) else 1 if _STAIN.match(words) else 2


@lru_cache(maxsize=4096)
def explains(organism: str, earlier: str) -> bool:
    """Whether it says more exactly what that was. No staphylococcus explains a stained yeast."""
    broad = [_ORGANISMS[name] for name in ("gram_positive", "gram_negative", "fungus")]
    kinds = [[entry for entry in _lineage(one) if entry in broad] for one in (organism, earlier)]
    return exactness(organism) > exactness(earlier) and (kinds[0] == kinds[1] or not all(kinds))


def replaces(organism: str, earlier: str, reported_along: bool) -> bool:
    """Of two results of one sample. A shape reported along with a name is a further isolate."""
    return explains(organism, earlier) and not (reported_along and exactness(earlier) == 1)


def is_known_organism(text: str) -> bool:
    return bool(_lineage(text))


def organisms_in(result: str) -> list[str]:
    """One result may name several: "Gram-negative rods, Gram-positive cocci in chains"."""
    if not re.search(r"\w", _plainly(result)):
        return []
    first, *rest = _BETWEEN_ORGANISMS.split(result)
    found = [first]
    for between, part in zip(rest[::2], rest[1::2], strict=True):
        if all(_lineage(one) or _GENUS.match(one) for one in (found[-1], part)):
            found.append(part)
        else:  # such as the ESBL of `E. coli, ESBL, Enterococcus`
            found[-1] += between + part
    return [as_written(one) for one in found]


def as_written(organism: str) -> str:
    """Importing leaves `Mrsa` and `Esbl e. coli`."""
    return re.sub(rf"(?i)\b({_ACRONYMS})\b|\b[a-z]\.|^.", lambda found: found[0].upper(), organism)


@lru_cache(maxsize=4096)
def _lineage(organism: str) -> tuple[dict[str, Any], ...]:
    """Its entry and those of its broader kinds; empty for an organism that is not known."""
    return tuple(_and_broader(next(_fitting(organism), None)))


def _fitting(organism: str) -> Iterator[str]:
    return (n for n, e in _ORGANISMS.items() if "named" in e and _fits(e["named"], organism))


def _and_broader(name: str | None) -> Iterator[dict[str, Any]]:
    while name:
        yield _ORGANISMS[name]
        name = _ORGANISMS[name].get("kind_of")


def _fits(pattern: str, organism: str) -> bool:
    return bool(re.search(pattern, _plainly(organism)))


@lru_cache(maxsize=4096)
def _plainly(result: str) -> str:
    """In lower case, with `Gram -ve` spelled out, and less what it denies: `non-ESBL`."""
    words = _DENIED.sub("", result.casefold())
    return _GRAM_SIGN.sub(lambda sign: "gram-positive" if sign[1] else "gram-negative", words)
