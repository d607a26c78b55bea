"""FHIR's common elements: codes, quantities and times."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ...concepts.variables import read_data_file

Resource = dict[str, Any]
CODES = read_data_file(Path(__file__).with_name("codes.toml"))
UCUM = "http://unitsofmeasure.org"
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
"""What reading an element of the wrong shape raises."""


class UnusableError(Exception):
    """A resource that gives no row. The message is the reason."""


class Statement(NamedTuple):
    """One row of the long table, less its stay."""

    variable: str
    value: Any = None
    unit: str | None = None
    time: str | None = None
    end: str | None = None
    known_at: str | None = None
    drug: str | None = None
    detail: str | None = None
    specimen: str | None = None
    route: str | None = None
    concentration: str | None = None
    abnormal_flag: str | None = None


COLUMNS = ["stay_id", "patient_id", "status", "event_id", *Statement._fields]


def digest(content: Any) -> str:
    return blake2b(orjson.dumps(content, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()


def codes(concept: Resource | None, system: str = "") -> list[str]:
    """The codes whose system's address holds that text."""
    codings = (concept or {}).get("coding", [])
    return [str(c["code"]) for c in codings if "code" in c and system in c.get("system", "")]


def words(concept: Resource | None) -> list[str]:
    concept = concept or {}
    found = (concept.get("text"), *(each.get("display") for each in concept.get("coding", [])))
    return [word for word in found if word]


def meanings(concept: Resource | None, table: str) -> list[str]:
    """Our words for its codes in that table of codes.toml, its own words, and its bare codes."""
    if not concept:
        return []
    own = codes(concept)
    known = [word for word, listed in CODES[table].items() if any(c in listed for c in own)]
    return [*known, *words(concept), *own]


def named_like(pattern: str, *texts: str) -> bool:
    return any(_fits(pattern, text) for text in texts)


@lru_cache(maxsize=65536)
def _fits(pattern: str, text: str) -> bool:
    return bool(re.search(CODES["names"][pattern], text, re.IGNORECASE))


def quantity(amount: Resource) -> tuple[Any, str]:
    """The value with any comparator, and the unit. `unit` is for people, so a UCUM code wins."""
    value, code, shown = amount.get("value"), amount.get("code"), amount.get("unit")
    if isinstance(value, str) and value and not re.search(r"\d", value):
        raise ValueError("a quantity's value is a number")
    if value is not None and "comparator" in amount:
        value = f"{amount['comparator']}{value}"
    return value, (code or shown if amount.get("system", UCUM) == UCUM else shown or code) or ""


def effective(resource: Resource) -> tuple[str, str | None]:
    """The start, and the end of a period."""
    moment = resource.get("effectiveDateTime") or resource.get("effectiveInstant")
    return timed(moment, resource.get("effectivePeriod", {}), resource.get("issued"))


def timed(
    moment: str | None, period: Resource, otherwise: str | None = None
) -> tuple[str, str | None]:
    start = moment or period.get("start") or period.get("end") or otherwise
    if not start or not with_hour(start):
        raise UnusableError("no time of day" if start else "no time")
    return start, with_hour(period.get("end")) if period.get("start") else None


def with_hour(moment: str | None) -> str | None:
    """FHIR lets a time be a bare year or date, which places nothing in an hour."""
    return moment if moment and len(moment) > len("2024-03-01") else None


def last_updated(resource: Resource, start: str) -> str | None:
    """The latest that something can have been stopped, unless that lies before its start."""
    moment = with_hour(resource.get("meta", {}).get("lastUpdated"))
    return moment if moment and minutes(start, moment) >= 0 else None


def minutes(start: str, end: str) -> float:
    return (
        datetime.fromisoformat(end).timestamp() - datetime.fromisoformat(start).timestamp()
    ) / 60


def later(moment: str, wait: timedelta) -> str:
    return (datetime.fromisoformat(moment) + wait).isoformat()
