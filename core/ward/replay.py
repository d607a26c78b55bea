"""Recorded or simulated stays, played through a ward's beds. Nothing of it is stored."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from filelock import FileLock

from ..errors import AtlasError
from ..models import Source, task
from ..models.serving import (
    SIMULATED_COHORT,
    Serving,
    require_admission,
    serving_of,
    standard_simulation,
)
from ..progress import Progress
from ..records import TIME, Cohort
from ..scores.readings import HOUR, clock_hour
from ..stats.splits import patient_folds
from ..store.results import code_version
from ..store.workspace import Workspace

STAND_IN = "simulated"
"""The name of the ward that is shown until the feed begins."""
BEDS = 24
SECONDS_AN_HOUR = 5
_MOST_PATIENTS = 3 * BEDS
_FEWEST_TO_SPLIT = 15


@dataclass(frozen=True, eq=False)
class Replay:
    """Who lies where follows from the time alone, so every server and restart agrees."""

    ward: str
    origin: str
    """Either "replayed" or "simulated"."""
    stays: Cohort
    serving: Serving

    def at(self, tick: int) -> Cohort:
        """The stays in the beds after that many replayed hours, as they were known then."""
        bed, hour, length = self._timetable(tick)
        present = hour < length
        cohort = self._known_at(self.stays.stays.stay_id[present], hour[present])
        return replace(cohort, stays=cohort.stays.assign(bed=(bed[present] + 1).astype(str)))

    def stay(self, stay_id: str, tick: int) -> Cohort:
        """One that has left its bed is given whole."""
        found = np.flatnonzero(self.stays.stays.stay_id == stay_id)
        if not len(found):
            raise AtlasError(f"The stay {stay_id!r} is not part of this replay.")
        bed, hour, length = self._timetable(tick)
        stay = self._known_at(pd.Series([stay_id]), np.minimum(hour, length)[found])
        return replace(stay, stays=stay.stays.assign(bed=str(bed[found[0]] + 1)))

    def _timetable(self, tick: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each stay's bed, the hours since it last began, and how many hours it is shown."""
        stays = self.stays.stays
        # By patient, so that nobody lies in two beds at once.
        bed = pd.factorize(stays.patient_id)[0] % BEDS
        first, last = (
            clock_hour(moments.view("int64"))
            for moments in (stays.admitted.to_numpy(), self.stays.last_moments())
        )
        length = np.maximum(last - first, 1)
        turns = pd.Series(length).groupby(bed)
        start, cycle = turns.cumsum().to_numpy() - length, turns.transform("sum").to_numpy()
        stagger = bed * cycle // BEDS
        return bed, (tick + stagger - start) % cycle, length

    def _known_at(self, stay_ids: pd.Series, hour: np.ndarray) -> Cohort:
        cohort = self.stays.select(stay_ids)
        origin = clock_hour(cohort.stays.admitted.to_numpy().view("int64"))
        return cohort.known_by(((origin + hour) * HOUR).view(TIME))


def replay_of(workspace: Workspace, name: str) -> Replay:
    """A third of a cohort's patients, who are kept out of the models that score them."""
    manifest, listed = workspace.cohorts.manifest(name), workspace.cohorts.open(name).stays
    require_admission(f"The cohort {name!r}", manifest.anchor)
    count = listed.patient_id.nunique()
    wanted = count if count < _FEWEST_TO_SPLIT else min(count // 3, _MOST_PATIENTS)
    chosen = listed[patient_folds(listed.patient_id, count, 0) < wanted]
    stays = task(workspace, name, _chosen_stays, tuple(chosen.stay_id)).run()
    serving = serving_of(workspace, name, left_out=set(chosen.patient_id))
    return Replay("replay", "simulated" if manifest.simulated else "replayed", stays, serving)


def simulated_replay(workspace: Workspace, from_cohort: bool = True) -> Replay:
    """Other patients than the simulated cohort's, which is stored if the workspace has none.

    Without `from_cohort`, its models come from the simulator rather than from that cohort.
    """
    cohorts, code = workspace.cohorts, code_version("simulation", "models/serving.py")
    serving = simulator = Serving(None, f"simulator {code}")
    with FileLock(workspace.path / "first-start.lock"):
        if not cohorts.taken():
            from ..simulated import store

            store(workspace, SIMULATED_COHORT, [standard_simulation()])
    stored = from_cohort and SIMULATED_COHORT in cohorts.names()
    manifest = stored and cohorts.manifest(SIMULATED_COHORT)
    if manifest and manifest.simulated and manifest.kind == "stays":
        serving = serving_of(workspace, SIMULATED_COHORT)
    stays = task(workspace, simulator.source(workspace), _simulated_stays).run()
    return Replay(STAND_IN, "simulated", stays, serving)


def _chosen_stays(source: Source, _progress: Progress, stay_ids: tuple[str, ...]) -> Cohort:
    return Cohort.joined([source.workspace.cohorts.load_stay(source.name, one) for one in stay_ids])


def _simulated_stays(_source: Source, _progress: Progress) -> Cohort:
    from ..simulation import simulate

    cohort = simulate(_MOST_PATIENTS, seed=24).cohort
    # Every simulation numbers its stays from 1, and a shared id would pass for one patient.
    ids = pd.array([f"W{number:03d}" for number in range(1, len(cohort) + 1)], dtype="str")
    events = cohort.events.assign(stay_id=cohort.events.stay_id.cat.rename_categories(list(ids)))
    return replace(cohort, stays=cohort.stays.assign(stay_id=ids, patient_id=ids), events=events)
