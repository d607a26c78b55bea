"""Stays reduced to the few small tables from which any period's report is added up."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..access.roles import NO_WARD, ward_key
from ..features.batches import stay_batches
from ..models import Source, Task, task
from ..progress import Progress
from ..records import TIME, Cohort
from ..scores.antibiotic_readings import ANTIBIOTIC_VARIABLES
from ..scores.bundle import MEASURES, bundle_measures
from ..scores.bundle_reasons import CAUSES, reason
from ..scores.hourly import final
from ..scores.readings import clock_hour
from ..scores.summary import stay_summary
from ..store.workspace import Workspace
from ..summaries import batches_of_whole
from .calendar import ABSENT, date_faults, days_of
from .deaths import expected_deaths
from .isolates import tested_isolates
from .narrowing import NARROWED, narrowings
from .therapy import days_of_therapy, days_present

DECIDING = frozenset({"other_culture", "susceptible_to"}).union(
    *(variables for measure in MEASURES.values() for variables in measure.needs.values())
)
"""Whether a source records these decides what can be judged."""
_FACTS = ["stay_id", "patient_id", "ward", "admitted", "age", "outcome", "hospital_death"]
_OF_VERDICT = ("key", "status", "suspected", "hour", "ordered", "partly_unseen")
_TABLES = ("episodes", "verdicts", "present", "therapy", "tests")


@dataclass(frozen=True, eq=False)
class Ledger:
    """Every table has a `day`, counted from 1970, and each but `stays` a `stay`, a row of that."""

    stays: pd.DataFrame
    episodes: pd.DataFrame
    verdicts: pd.DataFrame
    """On each measure of an episode, and on narrowing."""
    present: pd.DataFrame
    therapy: pd.DataFrame
    tests: pd.DataFrame
    simulated: bool = False
    death_model: str = ""
    """What the stays' `expected` deaths rest on, or why there are none."""

    @classmethod
    def joined(cls, parts: Sequence[Ledger]) -> Ledger:
        """With expected deaths, since their model needs all of the stays."""
        firsts = np.cumsum([0, *(len(part.stays) for part in parts)])
        tables = {
            name: pd.concat(
                [
                    getattr(part, name).assign(stay=getattr(part, name).stay + first)
                    for part, first in zip(parts, firsts, strict=False)
                ],
                ignore_index=True,
            )
            for name in _TABLES
        }
        stays = pd.concat([part.stays for part in parts], ignore_index=True)
        repeats = _repeats(tables["episodes"], stays)
        for name in ("episodes", "verdicts"):
            episode = pd.MultiIndex.from_frame(tables[name][["stay", "suspected"]])
            tables[name]["repeat"] = episode.isin(repeats)
        deaths, model = expected_deaths(stays)
        ward = stays.ward.fillna(NO_WARD)
        ward = ward.groupby(ward.map(ward_key)).transform("first")  # one spelling of each
        stays = stays.assign(ward=ward, died=deaths.died, expected=deaths.expected)
        return cls(stays, **tables, simulated=parts[0].simulated, death_model=model)

    def of_stays(self, chosen: np.ndarray | pd.Series) -> Ledger:
        """By a mask over `stays`."""
        mask = np.asarray(chosen, bool)
        place, tables = np.cumsum(mask) - 1, {}
        for name in _TABLES:
            rows = getattr(self, name)[mask[getattr(self, name).stay]]
            tables[name] = rows.assign(stay=place[rows.stay])
        return replace(self, stays=self.stays[mask].reset_index(drop=True), **tables)


def _repeats(episodes: pd.DataFrame, stays: pd.DataFrame) -> pd.MultiIndex:
    """The episodes that a readmission finds again, in the rows carried over from the stay before.

    Of each, the first stay's counts, unless only a later one has a time zero.
    """
    rows = episodes.join(stays[["patient_id", "admitted", "date_fault"]], on="stay")
    rows = rows[rows.date_fault != ABSENT].assign(untimed=lambda f: f.status == "no_time_zero")
    rows = rows.sort_values(["untimed", "admitted"], kind="stable")
    again = rows.duplicated(["patient_id", "suspected"]) | rows.duplicated(["patient_id", "time"])
    return pd.MultiIndex.from_frame(rows.loc[again, ["stay", "suspected"]])


def ledger_of(batch: Cohort) -> Ledger:
    """Of some whole stays, for `Ledger.joined`."""
    whole = batch.from_admission
    stays, measures = whole.stays, _measures(batch)
    episodes = measures[measures.key == next(iter(MEASURES))]
    narrowed = narrowings(whole).assign(key=NARROWED, ordered=False, partly_unseen=False)
    hour = clock_hour(narrowed.shown.to_numpy()) - final(batch).origin[narrowed.stay]
    verdicts = pd.concat([measures, narrowed.assign(hour=hour.clip(0))], ignore_index=True)
    verdicts = verdicts[verdicts.status.isin(["met", "missed", "due", "cannot_be_judged"])]

    def dated(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
        day = days_of(stays, rows.stay.to_numpy(), rows.time.to_numpy())
        return rows[["stay", *columns]].assign(day=day)

    def records(variables: Collection[str]) -> np.ndarray:
        sites = [site for site, held in whole.recorded.items() if not held.isdisjoint(variables)]
        return stays.site.fillna("").isin(sites).to_numpy()

    everyone, summary = np.arange(len(stays)), stay_summary(whole)
    therapy, tests = days_of_therapy(whole), tested_isolates(whole)
    facts = stays[_FACTS].assign(
        day=days_of(stays, everyone, stays.admitted.to_numpy().view("int64")),
        date_fault=date_faults(stays),
        first_sofa=summary.first_sofa,
        unscored=summary.peak_sofa.isna() & np.isin(everyone, therapy.stay),
        septic=np.isin(everyone, episodes.stay),
        shows_drugs=records(ANTIBIOTIC_VARIABLES),
        shows_cultures=records(["blood_culture", "other_culture"]),
    )
    return Ledger(
        facts,
        dated(episodes, "definition", "status", "suspected", "time"),
        dated(verdicts, *_OF_VERDICT, "reason"),
        days_present(whole),
        therapy,
        # A source that lists only resistances would make every drug look useless.
        tests[records(["susceptible_to"])[tests.stay]],
        batch.simulated,
    )


def ledger_task(workspace: Workspace, cohort: str) -> Task[Ledger]:
    inherited = workspace.cohorts.manifest(cohort).inherited
    return task(workspace, cohort, _stored_ledger, tuple(time.tzname), inherited)


def _stored_ledger(source: Source, progress: Progress, *_also_in_key: object) -> Ledger:
    size, parts = source.workspace.cohorts.manifest(source.name).size, list[Ledger]()
    for stored in batches_of_whole(source.workspace, source.name):
        for batch in stay_batches(stored):
            progress(sum(len(part.stays) for part in parts) / size, "Going through the stays")
            parts.append(ledger_of(batch))
    return Ledger.joined(parts)


def _measures(batch: Cohort) -> pd.DataFrame:
    """Dated by time zero, or by the onset where there is none."""
    rows = bundle_measures(batch)
    missed = rows[rows.status == "missed"]
    reasons = pd.Series(list(map(reason, missed.itertuples())), missed.index, dtype="str")
    return rows[[*_OF_VERDICT, "definition"]].assign(
        stay=pd.Index(batch.stays.stay_id).get_indexer(rows.stay_id),
        time=rows.time_zero.fillna(rows.onset).to_numpy(TIME).view("int64"),
        reason=reasons.reindex(rows.index).fillna(rows.cause.map(CAUSES)),
    )
