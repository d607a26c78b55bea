"""Numbers as people type them: 1,5 and 1 234.5, <20, and 80 mmHg."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Mark = Literal["point", "comma", "either"]
"""With no mark known, 1.234 has a decimal point; with "either", it is as unclear as 1,234."""

_PLAIN = r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_TYPED = re.compile(
    r"(?P<comparator>[<>]=?|[≤≥=])?\s*(?P<sign>[-+]?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?(?!\d)|\d[\d.,]*|[.,]\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3})?\s*(?P<unit>[^\d\s.,:+-].*|(?<=\s)10.*)?",
    re.ASCII,
)
_WORDED_SIGN = re.compile(r"(?i)^(?:(less than|below|under)|greater than|more than|above|over)\b")
_THOUSANDS = r"[1-9]\d{0,2}\%s\d{3}"
_GROUPED = {
    mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?")
    for mark, other in (".,", ",.")
}
_ABSURD = 1e100  # would overflow when its unit is converted
_UNCLEAR = {None: ",", "either": ",.", "point": "", "comma": ""}
# "<=20" may be 20 itself, so only the strict signs move a value across a band's edge.
COMPARATORS = {"<": -1, ">": 1}
UNSETTLED = (
    "{!r} could have a decimal mark or a thousands mark. "
    "Settle it with --decimal comma or --decimal point."
)


@dataclass(frozen=True)
class Numbers:
    """One entry a text."""

    value: np.ndarray
    """NaN for a text that is no number."""
    comparator: np.ndarray
    units: dict[int, str]
    """What follows the number, for the texts that have more."""
    unsettled: np.ndarray
    """Such as 1,234 when the decimal mark is not known."""


def decimal_mark(columns: Iterable[pa.Array]) -> Mark | None:
    """The mark that most texts with only one possible reading use."""
    votes = {".": 0, ",": 0}
    for texts in columns:
        for mark in votes:
            marked = texts.filter(pc.match_substring(texts, mark))
            decimal = pc.match_substring_regex(marked, rf"^[^\w.,]*([\d.,' ]*\d)?\{mark}\d+( |$)")
            either = pc.match_substring_regex(
                marked, rf"^[^\w.,]*[1-9]\d?\d?(\{mark}\d{{3}})+( |$)"
            )
            votes[mark] += pc.and_not(decimal, either).true_count
    if votes["."] == votes[","]:
        return None
    return "point" if votes["."] > votes[","] else "comma"


def read_numbers(texts: pa.Array, mark: Mark | None) -> Numbers:
    plain = pc.match_substring_regex(texts, _PLAIN).to_numpy(zero_copy_only=False)
    if mark in ("comma", "either"):
        grouped = pc.match_substring_regex(texts, "^-?" + _THOUSANDS % "." + "$")
        plain = plain & ~grouped.to_numpy(zero_copy_only=False)
    value = np.full(len(texts), np.nan)
    value[plain] = texts.filter(plain).cast(pa.float64()).to_numpy()
    numbers = Numbers(value, np.zeros(len(texts), "int8"), {}, np.zeros(len(texts), bool))
    others = np.flatnonzero(~plain)
    for place, text in zip(others.tolist(), texts.take(others).to_pylist(), strict=True):
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
        typed = _TYPED.fullmatch(_WORDED_SIGN.sub(lambda word: "<" if word[1] else ">", text))
        if typed is None:
            continue
        if any(re.fullmatch(_THOUSANDS % sign, typed["digits"]) for sign in _UNCLEAR[mark]):
            numbers.unsettled[place] = True
        elif digits := _with_point(typed["digits"], mark):
            value[place] = float(typed["sign"] + digits + (typed["exponent"] or ""))
            numbers.comparator[place] = COMPARATORS.get(typed["comparator"], 0)
            if typed["unit"]:
                numbers.units[place] = typed["unit"]
    value[np.abs(value) > _ABSURD] = np.nan
    return numbers


def _with_point(digits: str, mark: Mark | None) -> str | None:
    digits = re.sub("[ '’]", "", digits)
    decimal = "," if mark == "comma" else "."
    marks = digits.count(".") + digits.count(",")
    for thousands, grouped in _GROUPED.items():
        if grouped.fullmatch(digits) and (marks > 1 or thousands != decimal):
            return digits.replace(thousands, "").replace(",", ".")
    return digits.replace(",", ".") if marks <= 1 else None
