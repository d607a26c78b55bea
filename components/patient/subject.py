"""Whom the patient page is about, and the sight of them that its controls ask for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from core.analyses.interface import FittedModel
from core.bedside.models import NOT_FITTED, discredited, stored_models
from core.bedside.record import AT_CURSOR, Present, known_at_hour, window
from core.records import ADMISSION, Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits
from core.scores.hourly import as_known, final
from core.scores.readings import HOUR
from core.store.workspace import Workspace
from core.summaries import recorded_for
from core.ward.persons import Person
from core.ward.service import WardStay

from ..notices import stay_notice
from .bedside import Bedside
from .lanes import CHARTED
from .story import CHAPTERS
from .view import Sight, chartable

NOT_REAL_TIME = {
    "simulated": "Simulated data: this patient is not real.",
    "replayed": "Replayed data: a past stay as it unfolded. The models never saw this patient.",
}


@dataclass(frozen=True)
class Subject:
    stay: Cohort
    models: dict[str, FittedModel]
    absent: dict[str, str]
    """Why each other analysis has no model."""
    cohort: str | None = None
    origin: str = "stored"
    fittable: bool = False
    limits: Limits = DEFAULT_LIMITS
    present: Present = AT_CURSOR
    """As seen from the record's last hour."""
    notice: str = ""
    doubted: tuple[tuple[str, float], ...] = ()
    """Variables and values that the import left out as doubtful."""
    recorded: frozenset[str] | None = None
    """The variables that its source has for anyone, where the stay does not know them itself."""
    simulated: bool = False
    person: Person | None = None

    @classmethod
    def stored(cls, workspace: Workspace, cohort: str, stay: Cohort) -> Subject:
        models, absent = stored_models(workspace, cohort)
        fittable = NOT_FITTED in map(absent.get, CHAPTERS)
        for analysis, verdict in discredited(workspace, cohort).items():
            models.pop(analysis, None)
            absent[analysis] = f"Not shown, since it did worse than its baseline. {verdict}"
        manifest = workspace.cohorts.manifest(cohort)
        doubted = tuple(manifest.report.doubted.get(stay.stays.stay_id.iloc[0], {}).items())
        own = cls(stay, models, absent, cohort, fittable=fittable, doubted=doubted)
        recorded = recorded_for(workspace, cohort, stay)
        return replace(own, recorded=recorded, simulated=manifest.simulated)

    def from_admission(self) -> Subject:
        """With the hours before its cohort's anchor, and so without that cohort's models."""
        if self.stay.anchor == ADMISSION:
            return self
        absent = dict.fromkeys(CHAPTERS, f"Its hours count from {self.stay.anchor}.")
        stay = self.stay.from_admission
        return replace(self, stay=stay, models={}, absent=absent, fittable=False)

    @classmethod
    def on_ward(cls, live: WardStay, person: Person | None = None) -> Subject:
        present = AT_CURSOR
        if live.bed:
            lag = max(float(live.bed.present - final(live.stay).now[-1]), 0) / HOUR
            present = Present(lag, live.bed.old_minutes / 60)
        own = cls(live.stay, dict(live.models), dict(live.absent), origin=live.origin)
        own = replace(own, limits=live.limits, recorded=live.recorded, person=person)
        return replace(own, present=present, notice=stay_notice(live))


def sight_of(subject: Subject, shown: dict[str, Any], si: bool) -> Sight:
    last, known = len(final(subject.stay)) - 1, shown["record"] == "known"
    hour = min(shown["hour"], last)  # a live record shrinks when rows are retracted
    stay = known_at_hour(subject.stay, hour) if known else subject.stay
    offered = chartable(stay.own)
    names = tuple(dict.fromkeys(name for name in shown["charted"] or () if name in offered))
    present = subject.present if hour == last else replace(subject.present, lag=0)
    recorded = subject.recorded or subject.stay.recorded[stay.stays.site.fillna("").iloc[0]]
    blinded = known and subject.origin == "stored"
    return Sight(
        final(stay),
        Bedside(
            as_known(stay), hour, si, subject.limits, present, recorded, blinded, subject.person
        ),
        window(final(stay), hour, shown["span"]),
        names,
        last,
        known,
        NOT_REAL_TIME.get("simulated" if subject.simulated else subject.origin, ""),
        subject.notice,
        () if known else subject.doubted,
    )


def present_sight(subject: Subject, si: bool) -> Sight:
    latest = {"hour": len(final(subject.stay)), "record": "final", "span": 0, "charted": CHARTED}
    return sight_of(subject, latest, si)
