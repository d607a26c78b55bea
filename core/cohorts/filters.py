"""Narrowing a cohort step by step, with an account of who was excluded at each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..concepts.own import NOTHING_OWN, Own
from ..errors import AtlasError
from ..models.serving import keep_models_of
from ..progress import Progress, part_of, quiet
from ..records import ADMISSION, ANCHORED_AT, Cohort
from ..report import ImportReport
from ..scores.anchoring import ONSETS, anchor_column, anchor_named, anchored, misplaced
from ..scores.definitions import DECIDING, DEFINITIONS
from ..store.cohorts import Manifest
from ..store.workspace import Workspace
from ..summaries import recorded_by_site, summary_of
from .criteria import OPEN, SEPSIS_GROUPS, Condition, Criteria, Range, conditions, range_of
from .stay_table import stay_table
from .uploads import forget_uploads_of

INHERITED = DECIDING | {"iv_fluid", "susceptible_to"}
"""Whether a hospital records these decides if sepsis, and its care, can be judged."""
_MOST_SUGGESTED = 12


@dataclass(frozen=True)
class Step:
    rule: str
    excluded: int
    unknown: int
    """Of the excluded, those for whom the value is not recorded."""
    remaining: int
    unjudged: int = 0
    """Of the excluded, those in whom sepsis cannot be judged."""


@dataclass(frozen=True)
class Selection:
    steps: list[Step]
    """The first is the whole cohort."""
    kept: list[str]
    excluded: pd.DataFrame
    """`stay_id`, and the `rule` that it failed first."""

    @property
    def flow(self) -> pd.DataFrame:
        steps = pd.DataFrame(map(asdict, self.steps))
        return steps[["rule", "excluded", "unknown", "unjudged", "remaining"]]


class _Rule(NamedTuple):
    words: str
    meets: pd.Series
    unknown: pd.Series | bool = False
    unjudged: pd.Series | bool = False


def stay_length(summary: pd.DataFrame) -> pd.Series:
    """In days; the record's length for a stay whose end is not known."""
    before = (summary.get(ANCHORED_AT, summary.admitted) - summary.admitted).dt.total_seconds()
    return summary.stay_days.fillna(before / 86_400 + summary.hours / 24)


def select(stays: pd.DataFrame, criteria: Criteria, own: Own = NOTHING_OWN) -> Selection:
    """`stays` is the cohort's summary, or its stay table if the criteria need that."""
    remaining = np.ones(len(stays), bool)
    failed = np.full(len(stays), "", object)
    steps = [Step("All stays", 0, 0, len(stays))]
    for rule in _rules(stays, criteria, own):
        leaving = remaining & ~rule.meets.to_numpy(bool, na_value=False)
        unjudged = leaving & rule.unjudged
        remaining, failed[leaving] = remaining & ~leaving, rule.words
        failed[unjudged] = f"{rule.words}, which cannot be judged"
        counts = (leaving, leaving & rule.unknown, remaining, unjudged)
        steps.append(Step(rule.words, *(int(mask.sum()) for mask in counts)))
    excluded = pd.DataFrame({"stay_id": stays.stay_id, "rule": failed})[~remaining]
    return Selection(steps, stays.stay_id[remaining].tolist(), excluded)


def selection_of(
    workspace: Workspace, source: str, criteria: Criteria, progress: Progress = quiet
) -> Selection:
    if criteria.needs_stay_table:
        stays = stay_table(workspace, source).run(progress)
    else:
        stays = summary_of(workspace, source, progress)
    return select(stays, criteria, workspace.cohorts.manifest(source).own)


def save_selection(
    workspace: Workspace,
    source: str,
    name: str,
    criteria: Criteria,
    replace: bool = False,
    progress: Progress = quiet,
) -> Manifest:
    cohorts = workspace.cohorts
    if name == source:
        raise AtlasError("Give the selection a name of its own, so that the whole cohort is kept.")
    cohorts.check_name(name, replace)
    selection = selection_of(workspace, source, criteria, part_of(progress, 0, 0.2))
    if not selection.kept:
        raise AtlasError("No stay meets all the criteria.")
    edition = cohorts.manifest(source).report.edition
    report = ImportReport(source=f"Selected from {source}", edition=edition)

    def parts() -> Iterator[Cohort]:
        for batch in cohorts.batches(source):
            progress(0.2 + 0.6 * report.stays / len(selection.kept), "Copying the stays")
            if len(part := batch.select(selection.kept)):
                report.stays += len(part)
                for variable, count in part.events.variable.value_counts().items():
                    report.keep(str(variable), count)
                yield anchored(part, criteria.anchor) if criteria.anchor else part

    recorded = recorded_by_site(workspace, source)
    details = {
        "source": source,
        "criteria": asdict(criteria),
        "steps": [asdict(s) for s in selection.steps],
        # Or a selection of stays without cultures would pass for a hospital that records none.
        "recorded": {site: sorted(held & INHERITED) for site, held in recorded.items()},
    }
    former = cohorts.manifest(name) if name in cohorts.names() else None
    if replace:
        keep_models_of(workspace, name)
    manifest = cohorts.save(name, parts(), report, replace, details)
    if former:
        forget_uploads_of(workspace, former)
    summary_of(workspace, name, part_of(progress, 0.8, 1))
    return manifest


def words_in(column: pd.Series, kind: str = "text") -> pd.Series:
    """A fact as the words by which a filter chooses among its values."""
    return column.map({1: "yes", 0: "no"}) if kind == "flag" else column


def _rules(stays: pd.DataFrame, criteria: Criteria, own: Own) -> Iterator[_Rule]:
    dated = stays.clock != "none"
    if criteria.first_stay_only:
        later = stays.sort_values("admitted", kind="stable").patient_id.duplicated()
        words = "A patient's first " + ("stay" if dated.all() else "listed stay (no dates)")
        yield _Rule(words, ~later.reindex(stays.index))
    if criteria.admitted != OPEN:
        admitted = stays.admitted.where(dated)
        yield _within(Condition("Admitted", "time"), admitted, [criteria.admitted])
    if criteria.sites:
        yield _among("Site", stays.site, criteria.sites)
    if criteria.wards:
        yield _among("Ward", stays.ward, criteria.wards)
    if texts := criteria.diagnosis:
        has = [stays.diagnosis.str.contains(text, case=False, regex=False) for text in texts]
        words = "Diagnosis contains " + " or ".join(f"“{text}”" for text in texts)
        yield _Rule(words, pd.concat(has, axis=1).any(axis=1), stays.diagnosis.isna())
    ranges = (
        ("Age", "years", criteria.age, np.floor(stays.age)),
        ("Length of stay", "days", criteria.days, stay_length(stays)),
        ("First-day SOFA", "", criteria.sofa, stays.first_sofa),
    )
    for label, unit, ends, values in ranges:
        if ends != OPEN:
            yield _within(Condition(label, "number", unit), values, [ends])
    for name, asked in criteria.where.items():
        yield _condition(stays, own, name, asked)
    yield from _sepsis_rules(stays, criteria)
    yield from _anchor_rules(stays, anchor_named(criteria.anchor or ADMISSION, own), own)


def _condition(stays: pd.DataFrame, own: Own, name: str, asked: Sequence[str]) -> _Rule:
    if name not in (known := conditions(own)):
        raise AtlasError(f"No fact is named {name!r}. There are: {', '.join(known)}.")
    one = known[name]
    if one.kind in ("text", "flag"):
        return _among(one.label, words_in(stays[name], one.kind), asked)
    values = stays[name].where(stays.clock != "none") if one.kind == "time" else stays[name]
    return _within(one, values, [range_of(text, one.kind, name) for text in asked])


def _sepsis_rules(stays: pd.DataFrame, criteria: Criteria) -> Iterator[_Rule]:
    if criteria.sepsis == "any" and criteria.onset == OPEN:
        return
    key, group = criteria.definition, criteria.sepsis
    definition, has = DEFINITIONS[key], stays["septic_shock" if group == "shock" else key]
    if has.isna().all() and group != "unjudged":
        label, needs = definition.label, definition.needs
        if stays[key].notna().any():
            label, needs = SEPSIS_GROUPS[group], "lactate and vasopressors"
        raise AtlasError(f"“{label}” cannot be judged in this cohort: it needs {needs}.")
    if group != "any":
        meets = has.isna() if group == "unjudged" else has == (group != "none")
        yield _Rule(f"{SEPSIS_GROUPS[group]}: {definition.label}", meets, unjudged=has.isna())
    if criteria.onset != OPEN:
        onset = Condition(f"Onset by {definition.label}", "number", "h after admission")
        rule = _within(onset, stays[f"{key}_onset_hour"], [criteria.onset])
        untimed = stays[key].fillna(False).astype(bool) & rule.unknown
        yield rule._replace(unknown=untimed, unjudged=has.isna())


def _anchor_rules(stays: pd.DataFrame, anchor: str, own: Own) -> Iterator[_Rule]:
    if anchor == ADMISSION:
        return
    times, words = stays[anchor_column(anchor, own)], f"Has a time for {anchor}"
    if anchor in ONSETS:
        has = stays[ONSETS[anchor]]
        yield _Rule(words, times.notna(), has.fillna(False).astype(bool), has.isna())
    else:
        yield _Rule(words, times.notna(), times.isna())
    for where, faulty in misplaced(times, stays.admitted, stays.record_ends.to_numpy()).items():
        yield _Rule(f"That time is not {where}", ~faulty)


def _among(label: str, values: pd.Series, words: Sequence[str]) -> _Rule:
    """A word that no stay has is refused, or a slip in one of several would go unnoticed."""
    present = sorted(values.dropna().unique())
    for word in set(words).difference(present):
        some = ", ".join(present[:_MOST_SUGGESTED]) + ", …" * (len(present) > _MOST_SUGGESTED)
        known = f"There are: {some}." if present else "It is not recorded in this cohort."
        raise AtlasError(f"{label} is {word!r} for no stay. {known}")
    return _Rule(f"{label} is {' or '.join(words)}", values.isin(words), values.isna())


def _within(condition: Condition, values: pd.Series, ranges: Sequence[Range]) -> _Rule:
    is_date = condition.kind == "time"
    values = values.dt.floor("D") if is_date else values
    meets, words = pd.Series(False, values.index), []
    for low, high in ranges:
        above = values.notna() if low is None else values >= low
        meets |= above if high is None else above & (values <= high)
        words.append(_range_words(low, high, is_date))
    rule = f"{condition.label} {' or '.join(words)} {condition.unit}".strip()
    return _Rule(rule, meets, values.isna())


def _range_words(low: object, high: object, is_date: bool) -> str:
    if low is None and high is None:
        return "recorded"
    if low is None:
        return f"{'on or before' if is_date else 'at most'} {high}"
    if high is None:
        return f"{'on or after' if is_date else 'at least'} {low}"
    return f"{low}" if low == high else f"{low} to {high}"
