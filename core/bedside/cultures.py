"""A stay's cultures, each with what grew and what that resists, the most important first."""

import math
import re
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ..concepts.organisms import as_written, exactness, is_skin_flora, organisms_in, replaces
from ..concepts.variables import VARIABLES
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.sepsis3 import ROUTINE_SPECIMEN
from .record import hours_at

_NO_GROWTH = frozenset(VARIABLES["blood_culture"].states)
_STERILE_SITE = re.compile(
    r"abscess|ascit|bile|bone|csf|fluid|joint|pericard|periton|pleura|spinal|synovi|tissue", re.I
)
_COLONISER = re.compile(r"yeast|candida|mixed|flora|commensal|lactobacill", re.I)


@dataclass(frozen=True)
class Culture:
    hour: float
    specimen: str
    result: str
    """An organism, a Gram stain, or negative, pending or cancelled."""
    blood: bool = False
    reported: float | None = None
    """The hour at which the result came, where that is recorded."""
    resists: tuple[str, ...] = ()
    stains: tuple[str, ...] = ()
    """What was seen before the organism had a name."""

    @property
    def grew(self) -> bool:
        return self.result not in _NO_GROWTH

    @property
    def printed(self) -> str:
        return as_written(self.result) if self.grew else self.result

    @property
    def organisms(self) -> list[str]:
        return organisms_in(self.result) or [self.result]

    @property
    def stain(self) -> bool:
        return self.result.startswith("Gram")

    @property
    def routine(self) -> bool:
        return bool(ROUTINE_SPECIMEN.search(self.specimen))


def cultures(hourly: Hourly, hour: int | None = None) -> list[Culture]:
    """Those that the view has by that hour, or all of them."""
    by = np.inf if hour is None else hourly.clock[hour]
    rows = sorted((one for seen, one in _culture_rows(hourly) if seen <= by), key=_sample)
    found = [one for _, results in groupby(rows, _sample) for one in _standing(list(results))]
    tests = [test[1:] for test in _resistances(hourly) if test[0] <= by]
    found = [replace(culture, resists=_resisted(culture, found, tests)) for culture in found]
    return sorted(found, key=lambda culture: (_rank(culture), culture.stain, -culture.hour))


def _sample(culture: Culture) -> tuple[float, str]:
    return culture.hour, culture.specimen


def _standing(results: list[Culture]) -> list[Culture]:
    """Of one sample's rows: growth replaces any other word, and stands until it is explained."""
    results = sorted(results, key=lambda one: -np.inf if one.reported is None else -one.reported)
    results = list({one.result: one for one in results}.values())
    if not (grown := [one for one in results if one.grew]):
        words = ["negative", "cancelled", "pending"]
        return [min(results, key=lambda one: words.index(one.result))]
    explained = [one for one in grown if _is_explained(one, grown)]
    stains = tuple(one.result for one in explained if exactness(one.result))
    return [replace(one, stains=stains) for one in grown if one not in explained]


def _is_explained(culture: Culture, others: list[Culture]) -> bool:
    def along(other: Culture) -> bool:
        if culture.reported is None or other.reported is None:
            return False
        return math.ceil(other.reported) == math.ceil(culture.reported) > math.ceil(culture.hour)

    names = [(name, along(one)) for one in others if one != culture for name in one.organisms]
    return all(
        any(replaces(name, vague, together) for name, together in names)
        for vague in culture.organisms
    )


def _rank(culture: Culture) -> int:
    """Blood, other sterile sites, any other site, what often only colonises; then no growth."""
    if not culture.grew:
        return 4 + ["pending", "negative", "cancelled"].index(culture.result)
    if culture.blood:
        return 2 if all(map(is_skin_flora, culture.organisms)) else 0
    if _STERILE_SITE.search(culture.specimen):
        return 1
    return 3 if culture.routine or _COLONISER.search(culture.result) else 2


def _resisted(
    culture: Culture, others: list[Culture], tests: list[tuple[float, str, str]]
) -> tuple[str, ...]:
    """A test timed at no sample of its organism is taken to be of them all."""
    samples = {other.hour for other in others if other.result == culture.result}
    drugs = {
        drug
        for taken, drug, organism in tests
        if (taken == culture.hour and organism in ("", culture.result, *culture.organisms))
        or (organism == culture.result and taken not in samples)
    }
    return tuple(sorted(drugs)) if culture.grew else ()


@cached_on_cohort
def _culture_rows(hourly: Hourly) -> list[tuple[int, Culture]]:
    """Each with the clock hour from which the view has it."""
    events = hourly.cohort.events
    events = events[events.variable.isin(["blood_culture", "other_culture"])]
    events = events[events.convention.isna() | (events.convention == hourly.convention.name)]
    found = []
    for row in events.astype({"text": object, "detail": object}).to_dict("records"):
        blood = row["variable"] == "blood_culture"
        taken, reported = hours_at(hourly, [row["time"].asm8, row["known_at"].asm8]).tolist()
        late = reported > taken
        seen = hourly.origin[0] + np.ceil(reported if late and not hourly.hindsight else taken)
        default = "blood" if blood else "other specimen"
        specimen = row["detail"] if isinstance(row["detail"], str) else default
        result = row["text"] if isinstance(row["text"], str) else "pending"
        found.append((seen, Culture(taken, specimen, result, blood, reported if late else None)))
    return found


@cached_on_cohort
def _resistances(hourly: Hourly) -> list[tuple[int, float, str, str]]:
    """The clock hour seen, the hour taken, the drug and the organism."""
    rows = hourly.readings("resistant_to")
    drugs, organisms = [*hourly.words(), ""], [*hourly.words("detail"), ""]
    return [
        (seen, taken, drugs[text], organisms[detail])
        for seen, taken, text, detail in zip(
            rows.seen, hours_at(hourly, rows.time).tolist(), rows.text, rows.detail, strict=True
        )
    ]
