"""What the simulator knows and its records do not show."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..concepts.bands import ORGANS, points
from ..errors import AtlasError
from .clinicians import REGIMENS, ROUND_HOURS, VENTILATION
from .course import History
from .observations import shifted
from .pathogens import ORGANISMS, coverage, drugs_of
from .patients import Patients
from .physiology import Body, Care, an_hour_later
from .scenario import Scenario
from .sheet import HOUR, Clock


@dataclass(frozen=True, eq=False)
class Truth:
    scenario: Scenario
    stay_ids: pd.Index
    patients: Patients
    history: History
    clock: Clock

    @property
    def coverage(self) -> dict[tuple[str, ...], float]:
        """For each regimen that clinicians use, the share of infections that it covers."""
        return {drugs_of(regimen): coverage(regimen) for regimen in REGIMENS}

    @property
    def best_antibiotics(self) -> tuple[str, ...]:
        """The best regimen while the organism is unknown; empty when antibiotics do nothing."""
        shares = self.coverage
        return max(shares, key=shares.__getitem__) if self.scenario.antibiotic_effect else ()

    @cached_property
    def stays(self) -> pd.DataFrame:
        """A row a stay, in the cohort's order, with each organ's hidden state on arrival."""
        patients = self.patients
        arrival = self.history.body.organs[self.history.moments.hour == 0]
        columns = {
            "stay_id": self.stay_ids,
            "infected": patients.infected,
            "pathogen": pd.Series(np.array(ORGANISMS)[patients.organism]).where(patients.infected),
            "covered_by": [drugs_of(drugs) for drugs in patients.covered_by * patients.infected],
            "severity": patients.severity,
            "antibiotic_delay": self._antibiotic_delays(),
        }
        return pd.DataFrame(columns | dict(zip(ORGANS, arrival.T, strict=True)))

    def _antibiotic_delays(self) -> np.ndarray:
        """Hours from admission to the first antibiotic; NaN for a stay that had none."""
        moments, care = self.history.moments, self.history.care
        treated = (care.regimen > 0) | (care.infusion > 0)
        number, first = moments.number[treated], np.full(len(self.stay_ids), np.nan)
        np.fmin.at(first, number, self.clock.start_of_care(number, moments.hour[treated]))
        return (first - self.clock.admitted) / HOUR

    @cached_property
    def hours(self) -> pd.DataFrame:
        """A row for each row of the hourly table: the hidden state, and that hour's care."""
        moments, body, care = self.history.moments, self.history.body, self.history.care
        infected = self.patients.infected[moments.number]
        columns = {
            "stay_id": pd.Categorical.from_codes(moments.number, self.stay_ids),
            "hour": moments.hour,
            **dict(zip(ORGANS, body.function.T, strict=True)),
            "infection": body.insult * infected,
            "covered": infected & (care.regimen & self.patients.covered_by[moments.number] > 0),
            "volume": body.volume,
            "map": body.map,
            "fluid": care.fluid,
            "vasopressor": care.vasopressor,
        }
        return pd.DataFrame(columns).sort_values(["stay_id", "hour"], ignore_index=True)

    def under_doses(
        self,
        stay_ids: Iterable[str],
        hours: np.ndarray,
        fluid: np.ndarray,
        vasopressor: np.ndarray,
        repeats: int = 8,
    ) -> pd.DataFrame:
        """What four hours of these doses would do, from the end of each stay's given hour.

        The columns are the expected worst `sofa_without_circulation` and lowest `map`, free of
        measurement error. Any two calls on the same moments meet the same luck.
        """
        moments = self.history.moments
        number = self.stay_ids.get_indexer(pd.Index(list(stay_ids)))
        known = pd.MultiIndex.from_arrays([moments.number, moments.hour])
        rows = known.get_indexer(pd.MultiIndex.from_arrays([number, hours]))
        if (rows < 0).any():
            raise AtlasError("The simulation has no such stay, or the stay no such hour.")
        rows = np.repeat(rows, repeats)
        body, patients = self.history.body.take(rows), self.patients.take(moments.number[rows])
        care = replace(
            self.history.care.take(rows),
            fluid=np.repeat(fluid, repeats) / ROUND_HOURS,
            vasopressor=np.repeat(vasopressor, repeats),
        )
        random, bodies = np.random.default_rng(0), []
        for _ in range(ROUND_HOURS):
            body = an_hour_later(body, patients, care, 0.0, self.scenario, random)
            bodies.append(body)
        outcomes = {
            "sofa_without_circulation": _organ_points(bodies, patients, care),
            "map": np.min([body.map for body in bodies], axis=0),
        }
        return pd.DataFrame({k: v.reshape(-1, repeats).mean(axis=1) for k, v in outcomes.items()})


def _organ_points(bodies: list[Body], patients: Patients, care: Care) -> np.ndarray:
    """The five organs but circulation, each at its worst; urine is scaled to a day."""
    worst = dict(zip(ORGANS, np.max([body.function for body in bodies], axis=0).T, strict=True))
    labs = ("platelets", "bilirubin", "creatinine")
    clotting, liver, creatinine = (points("sofa", lab, shifted(lab, worst)) for lab in labs)
    urine = 24 * patients.weight * np.mean([body.urine_per_kg for body in bodies], axis=0)
    ratio = np.min([body.pf_ratio for body in bodies], axis=0)
    lungs = np.where(
        care.ventilation >= VENTILATION.index("noninvasive"),
        points("sofa", "pf_ratio_supported", ratio),
        points("sofa", "pf_ratio", ratio),
    )
    brain = points("sofa", "gcs", np.min([body.gcs for body in bodies], axis=0).round())
    kidneys = np.maximum(creatinine, points("sofa", "urine_24h", urine))
    return lungs + clotting + liver + brain + kidneys
