"""One name for a species, however a laboratory writes it."""

import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from .variables import read_data_file

_FILE = read_data_file(Path(__file__).with_name("species.toml"))
_GENERA: dict[str, list[str]] = _FILE["genera"]
_TELLING_LETTERS = 6
"""Of a species' name. They tell faecalis from faecium, and forgive `baumanii`."""


@lru_cache(maxsize=4096)
def species_of(organism: str) -> str | None:
    """Always a name from the table, so that no free text is passed on. None for a mere stain."""
    text = re.sub(r"\bnot\b.*", "", organism.casefold())
    words = re.findall("[a-z]+", text)
    for first, second in pairwise(words):
        for genus, kinds in _GENERA.items():
            for kind in kinds if genus.lower().startswith(first) else ():
                if second[:_TELLING_LETTERS] == kind[:_TELLING_LETTERS]:
                    return f"{genus} {kind}"
    named = [name for name, pattern in _FILE["named"].items() if re.search(pattern, text)]
    named += [f"{genus} spp." for genus in _GENERA if genus.lower() in words]
    return next(iter(named), None)
