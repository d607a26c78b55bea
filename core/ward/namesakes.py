"""Comparing names, as staff would: without case, accents or the order of the words."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations

_ALIKE = 0.8  # as Smith, Jon and Smyth, John are
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
"""Letters that Unicode does not take apart."""


@lru_cache(maxsize=64)
def alike_names(names: tuple[str, ...]) -> frozenset[str]:
    """Those that share their family name with another, or are spelled nearly as another is."""
    spelled = [(name, _family(name), " ".join(sorted(_words(name)))) for name in names]
    found = set()
    for (one, family, whole), (other, their_family, theirs) in combinations(spelled, 2):
        match = SequenceMatcher(None, whole, theirs)
        if family == their_family or (match.quick_ratio() >= _ALIKE and match.ratio() >= _ALIKE):
            found |= {one, other}
    return frozenset(found)


def answers_to(asked: str, *known: str) -> bool:
    """Whether each word that was typed is found within one of these."""
    words, whole = _words(asked), ["".join(_words(text)) for text in known]
    return bool(words) and all(any(word in text for text in whole) for word in words)


def _family(name: str) -> str:
    family, comma, _ = name.partition(",")
    return "".join(_words(family) if comma else _words(name)[-1:])


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN))
    return re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c)))
