"""Names for clusters, from what marks each out from the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .bedside_names import usual_sides
from .clustering import Clustering
from .marks import SAID_ONCE, Bound, Mark, Sides, level_mark, outside_range, presence_mark
from .modes import level_counts
from .parameters import ANY_DRUG, Values, group_of

NOTHING_MEASURED = "nothing measured"
NO_ANTIBIOTIC = "no antibiotic recorded"

_ANY_DRUGS = "any drug"
_MARKS_IN_A_NAME = 3
_LEAST_LEVEL_GAP = 0.25
_LEAST_PRESENCE_GAP = 0.25
_MOST_HOURS_FOR_A_MEDIAN = 20_000


def named_monitoring(
    clustering: Clustering,
    values: Values,
    levels: np.ndarray,
    clusters: np.ndarray,
    records: np.ndarray,
) -> Clustering:
    """With its names, and the share of each cluster's difference that is absence."""
    own = clusters[records]
    counts = level_counts(levels[records], own, clustering.k + 1)
    everyone, anywhere = _shares(counts.sum(axis=0)), _some(records)
    marks, absence, usual = [], [0.0], [Sides()]
    for number in range(1, clustering.k + 1):
        shares, hours = _shares(counts[number]), _some(records[own == number])
        marks.append(_marks(clustering, shares, everyone, values, hours, anywhere))
        difference = np.abs(shares - everyone)
        absence.append(float(2 * difference[:, 0].sum() / max(difference.sum(), 1e-9)))
        usual.append(usual_sides(values, hours))
    described = replace(clustering, absence_share=tuple(absence), usual=tuple(usual))
    return _named(described, NOTHING_MEASURED, marks, "like the cohort as a whole")


def named_therapy(
    clustering: Clustering, values: Values, clusters: np.ndarray, records: np.ndarray
) -> Clustering:
    """By the drugs of most of a cluster's days, and the middle half of its days of therapy."""
    drugs = [name for name in clustering.sets if name != ANY_DRUG]
    marks: list[list[Mark]] = []
    for number in range(1, clustering.k + 1):
        days = records[clusters[records] == number]
        if not len(days):
            marks.append([])
            continue
        share = {drug: np.mean(~np.isnan(values[drug][days])) for drug in drugs}
        usual = sorted((drug for drug in drugs if share[drug] > 0.5), key=lambda d: -share[d])
        first, last = np.percentile(values[ANY_DRUG][days], [25, 75], method="nearest").tolist()
        when = f"day {first:.0f}" if first == last else f"days {first:.0f}–{last:.0f}"
        always = all(share[drug] == 1 for drug in usual)
        what = f"{'' if always else 'mostly '}with {' + '.join(usual)}" if usual else _ANY_DRUGS
        marks.append(
            [Mark(when, (Bound(ANY_DRUG, first, last),)), Mark(what, tuple(map(Bound, usual)))]
        )
    return _named(clustering, NO_ANTIBIOTIC, marks, _ANY_DRUGS)


def _some(hours: np.ndarray) -> np.ndarray:
    return hours[:: len(hours) // _MOST_HOURS_FOR_A_MEDIAN + 1]


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)


def _marks(
    clustering: Clustering,
    shares: np.ndarray,
    everyone: np.ndarray,
    values: Values,
    hours: np.ndarray,
    anywhere: np.ndarray,
) -> list[Mark]:
    """Phrases, the most distinctive first; a name's last is about what was measured."""
    names = list(clustering.sets)
    present, usually = 1 - shares[:, 0], 1 - everyone[:, 0]
    gap = (_shares(shares[:, 1:] * 1e9) - _shares(everyone[:, 1:] * 1e9)) @ np.arange(5)
    found: dict[str, Mark] = {}
    for at in np.argsort(-np.abs(gap) * present, kind="stable") if len(hours) else ():
        name = names[at]
        if abs(gap[at]) >= _LEAST_LEVEL_GAP and present[at] > 0.5:
            own, overall = (float(np.nanmedian(values[name][rows])) for rows in (hours, anywhere))
            overall = float(f"{overall:.4g}")  # or it would be one patient's own value
            clinical = outside_range(name, own) == np.sign(gap[at])
            mark = level_mark(name, gap[at] > 0, None if clinical else overall, clustering.own)
            found.setdefault(SAID_ONCE.get(name, name), mark)
    phrases = list(found.values())
    unusual = np.where((present > 0.5) == (present > usually), np.abs(present - usually), 0)
    at = int(unusual.argmax())
    if len(hours) and unusual[at] >= _LEAST_PRESENCE_GAP and names[at] not in list(found)[:2]:
        group = np.array([group_of(n) == group_of(names[at]) for n in names])
        alike = group & (unusual >= _LEAST_PRESENCE_GAP) & ((present > 0.5) == (present[at] > 0.5))
        many = alike.sum() >= max(3, group.sum() / 2)
        phrases.insert(
            _MARKS_IN_A_NAME - 1, presence_mark(names[at], present[at] > 0.5, many, clustering.own)
        )
    return phrases


def _named(
    clustering: Clustering, of_none: str, found: Sequence[Sequence[Mark]], unmarked: str
) -> Clustering:
    """Names that would be the same take one more mark, and at last a letter."""

    def words(own: Sequence[Mark]) -> str:
        return ", ".join(mark.words for mark in own)

    short = [words(own[:_MARKS_IN_A_NAME]) for own in found]
    marks = [
        tuple(own[: _MARKS_IN_A_NAME + (short.count(name) > 1)]) or (Mark(unmarked),)
        for name, own in zip(short, found, strict=True)
    ]
    names = [words(own) for own in marks]
    lettered = [
        name if names.count(name) == 1 else f"{name} ({chr(ord('a') + names[:at].count(name))})"
        for at, name in enumerate(names)
    ]
    return replace(clustering, names=(of_none, *lettered), marks=((), *marks))
