"""Why to look at each bed: its marks, and what is only worth knowing."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from ..analyses import warning
from ..concepts.variables import VARIABLES
from ..scores.blood_cover import blood_isolates
from ..scores.checks import Finding, cannot_run, finding
from ..scores.critical import CriticalValue, Limits, worsening_step
from ..scores.hourly import Hourly
from ..scores.recent import begun_supports

_LINGERS_SECONDS = 300


@dataclass(frozen=True)
class EarlyWarning:
    risk: float
    explanation: warning.Explanation


@dataclass(frozen=True)
class Attention:
    """One bed, now."""

    marks: Mapping[str, float] = field(default_factory=dict)
    """The level of each thing that marks it. A rise of 1 is a further worsening."""
    risk: float = math.nan
    warning: EarlyWarning | None = None
    """Only while it marks the bed."""
    new_critical: tuple[str, ...] = ()
    """The variables that mark it."""
    findings: tuple[Finding, ...] = ()
    """Every check that holds, the most urgent first."""
    recorded: Collection[str] = ()
    """The variables of its source, which say which checks can run."""
    unjudged_growth: tuple[str, ...] = ()
    """What has grown in blood, where the source has no antibiotics to set beside it."""
    begun: tuple[str, ...] = ()
    """The supports that have just begun."""
    last_held: Mapping[str, float] = field(default_factory=dict)
    """For each mark that only lingers, when it was last seen to hold."""

    def after(self, former: Attention, then: float, now: float) -> Attention:
        """With the marks of a monitor that held in the last minutes.

        Readings that hover about a limit would else turn a tile on and off every few seconds.
        """
        gone = (kind for kind in former.marks if kind not in self.marks and _is_monitored(kind))
        times = {kind: former.last_held.get(kind, then) for kind in gone}
        times = {kind: at for kind, at in times.items() if 0 <= now - at < _LINGERS_SECONDS}
        if not times:
            return self
        vitals = (kind.split()[-1] for kind in times if kind != "warning")
        return replace(
            self,
            marks={**self.marks, **{kind: former.marks[kind] for kind in times}},
            warning=former.warning if "warning" in times else self.warning,
            new_critical=tuple(dict.fromkeys([*self.new_critical, *vitals])),
            last_held=times,
        )


def _is_monitored(mark: str) -> bool:
    variable = VARIABLES.get(mark.split()[-1])
    return mark == "warning" or (variable is not None and variable.group == "vital")


def read_attention(
    hourly: Hourly,
    critical: Sequence[Sequence[CriticalValue]],
    model: warning.Model | None,
    limits: Limits,
    recorded: Collection[str] | None,
) -> Iterator[Attention]:
    """For each stay at its last hour, where `critical` holds its critical values."""
    last, found = hourly.last_rows, warning.marks(hourly, model, limits, recorded)
    causes, new, held, begun = (
        [list(compress(names, row)) for row in table.to_numpy()[last].tolist()]
        for table in (found.causes, found.critical, found.checks, begun_supports(hourly))
        for names in [table.columns.tolist()]
    )
    warned = last[found.causes.warning.to_numpy()[last]]
    why = warning.explain(model, hourly, warned) if model and len(warned) else []
    warnings = {r: EarlyWarning(found.risk[r], one) for r, one in zip(warned, why, strict=True)}
    sites = hourly.cohort.stays.site.fillna("")
    for at, (row, site) in enumerate(zip(last, sites, strict=True)):
        findings = tuple(finding(hourly, row, check) for check in held[at])
        names = tuple(new[at]) if "critical" in causes[at] else ()
        marks = _check_marks([one for one in findings if one.check in causes[at]])
        marks |= _critical_marks(names, critical[at])
        if row in warnings:
            marks["warning"] = float(np.log2(found.risk[row] / max(1 - found.risk[row], 1e-6)))
        carried = hourly.cohort.recorded[site] if recorded is None else recorded
        unjudged = "culture_not_covered" in cannot_run(carried)
        grown = blood_isolates(hourly).get(row, []) if unjudged else []
        yield Attention(
            marks,
            float(found.risk[row]),
            warnings.get(row),
            names,
            findings,
            carried,
            tuple(one.organism for one in grown),
            tuple(begun[at]),
        )


def _check_marks(findings: Sequence[Finding]) -> dict[str, float]:
    """Each organism is a mark of its own, so that having seen one does not quiet the next."""
    grown = (f"grown: {one.organism}" for found in findings for one in found.isolates)
    return dict.fromkeys([*(one.check for one in findings), *grown], 0.0)


def _critical_marks(names: Sequence[str], values: Sequence[CriticalValue]) -> dict[str, float]:
    """Each side is a mark of its own, so that a seen high potassium does not hide a low one."""
    marks = {"unrousable": 0.0} if "acvpu" in names else {}
    for one in values:
        if one.variable in names:
            steps = one.value / worsening_step(one.variable)
            side, level = ("low", -steps) if one.low else ("high", steps)
            marks[f"{side} {one.variable}"] = level
    return marks
