"""Cultures and Gram stains, which every clinical database records in much the same shape."""

import re

import numpy as np
import pandas as pd

from ..report import ImportReport
from .raw import events_of, matches, relabelled

CANCELLED, NEGATIVE = "cancelled", "negative"
OUTWEIGHED = "culture test that another of its specimen outweighs"
_VERDICTS = {"r": "resistant_to", "i": "intermediate_to", "s": "susceptible_to"}
_SPECIMEN = ["stay_id", "time", "detail"]
_STAINED = re.compile(
    r"(?<!\bno )\bgram[ _-]*(negative|positive|variable)[ _]+"
    r"(rod|bacill|coccobacill|diplococc|cocc)[a-z()]*"
    r"(?:\W+(in (?:pairs|chains|clusters)(?:(?:,| and) (?:pairs|chains|clusters))*))?"
)
_SHAPES = {"rod": "rods", "bacill": "rods"}


def cultures(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    """From one row for each `specimen`, `organism` and `drug`, with the `verdict` on that drug.

    The specimen is known as it is drawn, the organism at `known_at`, the verdict at `tested_at`.
    In place of an organism there may be NEGATIVE or CANCELLED, or nothing while there is no result.
    """
    rows = _of_specimens(rows)
    verdict = relabelled(rows.verdict, lambda word: _VERDICTS.get(word[:1].lower()))
    tested = rows[verdict.notna() & rows.drug.notna()]
    results = rows.assign(text=relabelled(rows.organism, _result)).dropna(subset="text")
    # Growth in one bottle outweighs none in another, and any result outweighs a cancelled test.
    weight = (results.text != CANCELLED).astype("int8") + ~results.text.isin([CANCELLED, NEGATIVE])
    decisive = weight == weight.groupby([results[n] for n in _SPECIMEN], dropna=False).transform(
        "max"
    )
    report.leave_out(OUTWEIGHED, (~decisive).sum())
    results = results[decisive].sort_values("known_at", kind="stable")
    # A specimen is negative only once its last culture is.
    first = ~results.duplicated([*_SPECIMEN, "text"])
    last = ~results.duplicated([*_SPECIMEN, "text"], keep="last")
    return [
        events_of(rows.drop_duplicates(_SPECIMEN), text="pending", known_at=pd.NaT),
        events_of(results[last.where(results.text == NEGATIVE, first)]),
        events_of(
            tested,
            variable=verdict[tested.index],
            text=tested.drug,
            detail=relabelled(tested.organism, lambda name: _result(name).capitalize()),
            known_at=tested.tested_at,
        ),
    ]


def findings(rows: pd.DataFrame) -> pd.DataFrame:
    """What a stain or a rapid test found in a `specimen`, as its `text`, when first known."""
    rows = _of_specimens(rows).dropna(subset="text").sort_values("known_at", kind="stable")
    return events_of(rows.drop_duplicates([*_SPECIMEN, "text"]))


def seen_in_stain(report: str) -> str | None:
    """The organisms that a Gram stain's report describes, in words that start with "Gram"."""
    report = " ".join(report.casefold().split())
    seen = [
        f"Gram-{sign} {_SHAPES.get(shape, shape + 'i')} {grouping}".strip()
        for sign, shape, grouping in _STAINED.findall(report)
    ]
    if re.search(r"(?<!\bno )\bbudding yeast|(?<!\bno )(?<!budding )\byeast", report):
        seen.append("yeast" if seen else "Gram stain with yeast")
    return ", ".join(dict.fromkeys(seen)) or None


def _result(organism: str) -> str:
    words = organism.casefold()
    if re.search("cancell?ed", words):
        return CANCELLED
    if words in (NEGATIVE, "no growth"):
        return NEGATIVE
    return (words.startswith("gram") and seen_in_stain(words)) or organism


def _of_specimens(rows: pd.DataFrame) -> pd.DataFrame:
    blood = matches(rows.specimen, "^blood")
    return rows.drop(columns="specimen").assign(
        variable=np.where(blood, "blood_culture", "other_culture"),
        detail=relabelled(rows.specimen, str.lower),
    )
