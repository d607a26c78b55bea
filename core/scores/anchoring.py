"""Counting a cohort's hours from sepsis onset, or from a time of the study's own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..concepts.own import Own, OwnFact
from ..errors import AtlasError, MissingDataError
from ..records import ADMISSION, ANCHORED_AT, Cohort, Dataset
from ..wording import counted, counts_from, listed
from .definitions import RECORDED, SEPSIS3, findings

SEPSIS_ONSET = "sepsis onset"
ONSETS = {
    SEPSIS_ONSET: SEPSIS3,
    "mimic-code sepsis onset": "sepsis3_mimic_code",
    "antibiotics-only sepsis onset": "antibiotics_only",
    "Adult Sepsis Event onset": "adult_sepsis_event",
    "recorded sepsis onset": RECORDED,
}
"""Each with the key of its definition."""
HOURS_BEFORE_ADMISSION = 24
"""A trial often randomises in the emergency department, and may not drop those patients."""
_NOUNS = {
    "randomised": "randomisation",
    "randomized": "randomization",
    "enrolled": "enrolment",
    "included": "inclusion",
    "consented": "consent",
    "intubated": "intubation",
}


def anchors_of(own: Own) -> list[str]:
    """What a cohort with these facts can count from, each as it reads after "hours since"."""
    return [ADMISSION, *(_phrase(fact, own) for fact in own.facts_of_kind("time")), *ONSETS]


def anchor_named(name: str, own: Own) -> str:
    """The one of `anchors_of` that a user means, also by a fact's name or a definition's key."""
    if fact := _fact(name, own):
        return _phrase(fact, own)
    for anchor in (ADMISSION, *ONSETS):
        if same_anchor(name, anchor) or name == ONSETS.get(anchor):
            return anchor
    raise MissingDataError(
        f"These records have no time called {name!r}. Hours can count from "
        f"{listed(anchors_of(own), 'or')}. A mapping declares another as a new fact, "
        "with the unit time."
    )


def same_anchor(one: str, other: str) -> bool:
    return re.sub(r"[\W_]", "", one).casefold() == re.sub(r"[\W_]", "", other).casefold()


def anchor_column(anchor: str, own: Own) -> str:
    """Where the stays, or the `findings` of a definition, hold its time."""
    anchor = anchor_named(anchor, own)
    if fact := _fact(anchor, own):
        return fact.name
    return "admitted" if anchor == ADMISSION else f"{ONSETS[anchor]}_onset"


def stay_ends(cohort: Cohort) -> np.ndarray:
    """When each stay ended, or else how far its record reaches."""
    return np.fmin(cohort.stays.ended.to_numpy(), cohort.from_admission.last_moments())


def misplaced(times: pd.Series, admitted: pd.Series, ends: np.ndarray) -> dict[str, pd.Series]:
    """The ways in which a time lies too far outside its stay to count from, each with a mask."""
    earliest = admitted - pd.Timedelta(hours=HOURS_BEFORE_ADMISSION)
    return {
        f"over {HOURS_BEFORE_ADMISSION} h before admission": times < earliest,
        "after the stay or its record ends": times > ends,
    }


def anchored(cohort: Cohort, anchor: str) -> Cohort:
    """The cohort with its hours counted from `anchor`, less the stays with no usable time.

    No event or fact changes, so earlier values stay known. The result may have no stay.

    Examples
    --------
    >>> day_after_onset = anchored(cohort, "sepsis onset").known_after(24)
    """
    return _anchored(cohort, anchor)[0]


def _anchored(cohort: Cohort, anchor: str) -> tuple[Cohort, dict[str, int]]:
    """With the number of stays left out for each reason."""
    anchor, cohort = anchor_named(anchor, cohort.own), cohort.from_admission
    if anchor == ADMISSION:
        return cohort, {}
    stays, column = cohort.stays, anchor_column(anchor, cohort.own)
    times = (stays if column in stays else findings(cohort, ONSETS[anchor]))[column]
    faults = misplaced(times, stays.admitted, stay_ends(cohort))
    reasons = {f"no time for {anchor}": times.isna()}
    reasons |= {f"{anchor} {where}": mask for where, mask in faults.items()}
    left_out = np.any(list(reasons.values()), axis=0)
    found = replace(cohort, stays=stays.assign(**{ANCHORED_AT: times}), anchor=anchor)
    found = found.select(stays.stay_id[~left_out]) if left_out.any() else found
    return found, {reason: int(mask.sum()) for reason, mask in reasons.items()}


def anchored_batches(
    batches: Iterable[Dataset], anchor: str, note: Callable[[str], object]
) -> Iterator[Cohort]:
    """Each that keeps a stay. At the end, `note` is told what hours count from and who is left out.

    Raises `MissingDataError` if no stay is kept.
    """
    left_out, kept = Counter[str](), 0
    for batch in batches:
        if not isinstance(batch, Cohort):
            raise AtlasError(f"A table of samples has no hours to count from {anchor}.")
        found, counts = _anchored(batch, anchor)
        left_out.update(counts)
        if len(found):
            kept, anchor = kept + len(found), found.anchor
            yield found
    reasons = listed([f"{counted(count, 'stay')} with {why}" for why, count in (+left_out).items()])
    if not kept:
        seen = reasons or "no stays"
        raise MissingDataError(f"No stay can count its hours from {anchor}: found {seen}.")
    note(counts_from(anchor) + f" Left out: {reasons}." * bool(reasons))


def _fact(name: str, own: Own) -> OwnFact | None:
    """An onset's exact name always means the built-in one, which a model may count from."""
    for fact in [] if name in ONSETS else own.facts_of_kind("time"):
        if any(same_anchor(name, one) for one in (fact.name, fact.label, _phrase(fact, own))):
            return fact
    return None


def _phrase(fact: OwnFact, own: Own) -> str:
    """Within a sentence "Randomisation" loses its capital, and "ECMO start" keeps them."""
    label = fact.label.replace("_", " ")
    label = label.lower() if label[1:].islower() else label
    if any(same_anchor(label, onset) for onset in ONSETS):
        return f"the study's {label}"
    noun = _NOUNS.get(fact.name, label)
    return label if noun in own.facts else noun
