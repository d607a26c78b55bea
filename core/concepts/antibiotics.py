"""Generic names for antimicrobials, whatever brand or spelling a record uses."""

import re
from functools import lru_cache
from pathlib import Path

from .variables import read_data_file

_FILE = read_data_file(Path(__file__).with_name("antibiotics.toml"))
ANTIBIOTICS: dict[str, list[str]] = _FILE["drugs"]
NO_TREATMENT: dict[str, list[str]] = _FILE["no_treatment"]


def _words(text: str) -> list[str]:
    return re.findall("[a-z]+", text.casefold())


def _by_spelling(table: dict[str, list[str]]) -> dict[str, str]:
    return {
        " ".join(_words(spelling)): name
        for name, spellings in table.items()
        for spelling in (name, *spellings)
    }


_GENERIC, _PARTNER = _by_spelling(ANTIBIOTICS), _by_spelling(_FILE["partners"])
_ANY_SPELLING = re.compile(r"\b(?:{})\b".format("|".join(sorted(_GENERIC, key=len, reverse=True))))
_AMOUNT = re.compile(r"\d ?(mg|gm?|ml)\b")
_PRODUCT_WORDS = frozenset(" ".join([*_GENERIC, *_PARTNER, *_FILE["forms"]]).split())


def is_product(text: str) -> bool:
    """Whether the text is no more than a product, unlike `Penicillin allergy`."""
    return _PRODUCT_WORDS.issuperset(re.findall(r"[^\W\d_]+", _AMOUNT.sub("", text.casefold())))


@lru_cache(maxsize=65536)
def find_antibiotic(text: str) -> str | None:
    """The generic name within a drug's description, such as "ZOSYN 4.5 g in NS"."""
    words = _words(text)
    found = {_GENERIC[spelling] for spelling in _ANY_SPELLING.findall(" ".join(words))}
    combined = {f"{drug}-{_PARTNER[word]}" for drug in found for word in words if word in _PARTNER}
    # The longest name wins, so that a combination is not filed under one of its parts.
    return max(sorted(found | (combined & ANTIBIOTICS.keys())), key=len, default=None)
