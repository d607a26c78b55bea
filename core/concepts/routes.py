"""How a drug was given, and whether it then reaches the blood."""

import re
from functools import lru_cache
from pathlib import Path

from .variables import by_spelling, first_named, read_data_file, spelling_key

LOCAL, INTRAVENOUS = "local", "intravenous"
_FILE = read_data_file(Path(__file__).with_name("routes.toml"))
ROUTES = {route: [route, *words] for route, words in _FILE["routes"].items()}
_CODES = by_spelling(_FILE["codes"])
_NOT_ABSORBED = frozenset(_FILE["not_absorbed"])
_NEVER_ABSORBED = re.compile(_FILE["never_absorbed"])
_MISLEADING = re.compile(_FILE["misleading"])
_SPLIT_WORD = re.compile(r"(?i)\b(i(?=\.[vm]\b)|p(?=\.o\b)|s(?=\.c\b)|sub(?=.cut))\W")
_THROUGH_THE_GUT = ("oral", "rectal")


@lru_cache(maxsize=65536)
def find_route(text: str) -> str | None:
    """The route that a route's cell or a product's name tells of."""
    if route := _CODES.get(spelling_key(text)):
        return route
    return first_named(ROUTES, _MISLEADING.sub(" ", _SPLIT_WORD.sub(r"\1", text)))


def acts_locally(text: str) -> bool:
    """Whether the text tells of drops, a cream, a line lock or the like."""
    return find_route(text) == LOCAL


def is_systemic(drug: str, route: str | None) -> bool:
    """For a generic name and a standard route. With no route recorded, a drug counts."""
    in_the_gut = route in _THROUGH_THE_GUT and drug in _NOT_ABSORBED
    return route != LOCAL and not in_the_gut and not _NEVER_ABSORBED.search(drug)
