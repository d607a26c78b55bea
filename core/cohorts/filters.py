"""Narrowing a cohort step by step, with an account of who was excluded at each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from ..errors import AtlasError
from ..progress import Progress, quiet
from ..records import Cohort
from ..report import ImportReport
from ..scores.sepsis3 import can_judge_sepsis
from ..store.cohorts import Manifest
from ..store.workspace import Workspace
from ..summaries import summary_of

SEPSIS_GROUPS = {
    "any": "All",
    "sepsis": "Sepsis-3",
    "shock": "Septic shock",
    "none": "No Sepsis-3",
}
Range = tuple[float | None, float | None]


@dataclass(frozen=True)
class Criteria:
    """Ranges include both ends, and None leaves an end open."""

    sepsis: str = "any"
    age: Range = (None, None)
    sofa: Range = (None, None)
    """The first day's."""
    days: Range = (None, None)
    wards: tuple[str, ...] = ()
    first_stay_only: bool = False

    def __post_init__(self) -> None:
        if self.sepsis not in SEPSIS_GROUPS:
            raise AtlasError(f"Choose the stays from {', '.join(SEPSIS_GROUPS)}.")
        for low, high in (self.age, self.sofa, self.days):
            if low is not None and high is not None and low > high:
                raise AtlasError(f"A range cannot run from {low:g} down to {high:g}.")


@dataclass(frozen=True)
class Step:
    rule: str
    excluded: int
    unknown: int
    """Of the excluded, those for whom the value is not recorded."""
    remaining: int


@dataclass(frozen=True)
class Selection:
    steps: list[Step]
    """The first is the whole cohort."""
    kept: list[str]
    excluded: pd.DataFrame
    """`stay_id`, and the `rule` that it failed first."""


def stay_length(summary: pd.DataFrame) -> pd.Series:
    """In days; the record's length for a stay whose end is not known."""
    return summary.stay_days.fillna(summary.hours / 24)


def select(summary: pd.DataFrame, criteria: Criteria) -> Selection:
    remaining = np.ones(len(summary), bool)
    failed = np.full(len(summary), "", object)
    steps = [Step("All stays", 0, 0, len(summary))]
    for rule, meets, unknown in _rules(summary, criteria):
        leaving = remaining & ~meets.to_numpy(bool)
        remaining, failed[leaving] = remaining & ~leaving, rule
        counts = (leaving, leaving & unknown.to_numpy(bool), remaining)
        steps.append(Step(rule, *(int(mask.sum()) for mask in counts)))
    excluded = pd.DataFrame({"stay_id": summary.stay_id, "rule": failed})[~remaining]
    return Selection(steps, summary.stay_id[remaining].tolist(), excluded)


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
    if criteria.sepsis != "any" and not can_judge_sepsis(cohorts.manifest(source).coverage):
        raise AtlasError(
            f"Sepsis-3 cannot be judged in {source!r}: it needs antibiotics and cultures."
        )
    selection = select(summary_of(workspace, source), criteria)
    if not selection.kept:
        raise AtlasError("No stay meets all the criteria.")
    edition = cohorts.manifest(source).report.edition
    report = ImportReport(source=f"Selected from {source}", edition=edition)

    def parts() -> Iterator[Cohort]:
        for batch in cohorts.batches(source):
            progress(0.8 * report.stays / len(selection.kept), "Copying the stays")
            if len(part := batch.select(selection.kept)):
                report.stays += len(part)
                for variable, count in part.events.variable.value_counts().items():
                    report.keep(str(variable), count)
                yield part

    details = {
        "source": source,
        "criteria": asdict(criteria),
        "steps": [asdict(s) for s in selection.steps],
    }
    manifest = cohorts.save(name, parts(), report, replace, details)
    progress(0.8, "Scoring")
    summary_of(workspace, name)
    return manifest


def _rules(summary: pd.DataFrame, criteria: Criteria) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    """Each rule in words, who meets it, and whose value is unknown."""
    nobody = pd.Series(False, summary.index)
    if criteria.first_stay_only:
        later = summary.sort_values("admitted", kind="stable").patient_id.duplicated()
        dated = (summary.clock != "none").all()
        rule = "A patient's first stay" if dated else "A patient's first listed stay (no dates)"
        yield rule, ~later.reindex(summary.index), nobody
    if criteria.wards:
        yield (
            f"Ward is {' or '.join(criteria.wards)}",
            summary.ward.isin(criteria.wards),
            summary.ward.isna(),
        )
    ranges = (
        ("Age", " years", criteria.age, np.floor(summary.age)),
        ("Length of stay", " days", criteria.days, stay_length(summary)),
        ("First-day SOFA", "", criteria.sofa, summary.first_sofa),
    )
    for label, unit, (low, high), values in ranges:
        if low is not None or high is not None:
            meets = values.between(
                -np.inf if low is None else low, np.inf if high is None else high
            )
            yield f"{label} {_range_words(low, high)}{unit}", meets, values.isna()
    if criteria.sepsis != "any":
        has = summary.septic_shock if criteria.sepsis == "shock" else summary.sepsis3
        yield (
            SEPSIS_GROUPS[criteria.sepsis],
            (has == (criteria.sepsis != "none")).fillna(False),
            has.isna(),
        )


def _range_words(low: float | None, high: float | None) -> str:
    if low is not None and high is not None:
        return f"{low:g} to {high:g}"
    return f"at least {low:g}" if low is not None else f"at most {high:g}"
