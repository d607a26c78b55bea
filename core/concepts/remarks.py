"""A laboratory's free text, which may name its patient."""

import re
from collections.abc import Iterable

from .organisms import is_known_organism

_WORD = re.compile(r"[^\W\d_]{2,}|\d{5,}")
_MEANINGFUL = {"no", "not", "gram", "rod", "rods"}
"""Names that a result cannot do without, like Candida."""


def nameless(text: str, names: Iterable[str]) -> str:
    """A remark without any word of these names and numbers."""
    words = set(_WORD.findall(" ".join(names).casefold())) - _MEANINGFUL
    if text.count(" ") < 2 and not set(text.casefold().split()) <= words:
        return text  # `Room air`, of someone called Room

    def hidden(word: re.Match[str]) -> str:
        theirs = word[0].casefold() in words and not is_known_organism(word[0])
        return "…" if theirs else word[0]

    return _WORD.sub(hidden, text)
