"""The actions: none, each combination of up to five antibiotics, and any other antibiotic."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import spans
from ...concepts.antibiotics import ANTIBIOTICS
from ...errors import AtlasError
from ...features.case_mix import FEWEST_PATIENTS
from ...records import Cohort
from ...scores.antibiotic_readings import antibiotic_readings
from ...scores.covering import cover_argmax
from ...scores.hourly import Hourly, final
from ...scores.readings import HOUR, NEVER, Readings, clock_hour
from .settings import MOST_DRUGS

NONE = 0
OTHER = "other"
UNNAMED = "unnamed antibiotic"
_DOSE_HOURS = 24


@dataclass(frozen=True)
class Regimens:
    """An action's number has one bit for each drug. The number after those stands for "other"."""

    drugs: tuple[str, ...]

    @classmethod
    def of(cls, cohort: Cohort, chosen: tuple[str, ...] = ()) -> Regimens:
        given = drugs_by_use(cohort)
        for drug in chosen:
            if drug not in given:
                common = ", ".join(list(given)[:10])
                raise AtlasError(f"Nobody in this cohort had {drug!r}. Its commonest: {common}.")
        # A word that the dictionary lacks may be a note about one patient.
        named = [drug for drug in given if drug in ANTIBIOTICS or given[drug] >= FEWEST_PATIENTS]
        return cls(chosen or tuple(named[:MOST_DRUGS]))

    def __len__(self) -> int:
        return 2 ** len(self.drugs) + 1

    @property
    def other(self) -> int:
        return len(self) - 1

    @property
    def priced(self) -> tuple[str, ...]:
        """What can have a cost, in the order of the bits."""
        return (*self.drugs, OTHER)

    def parts(self, action: int) -> tuple[str, ...]:
        return tuple(drug for bit, drug in enumerate(self.priced) if action >> bit & 1)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(" + ".join(self.parts(action)) or "none" for action in range(len(self)))

    def before(self, hourly: Hourly, step_hours: int) -> np.ndarray:
        """For each row, what was given in the step that ends with it."""
        actions = np.zeros(len(hourly), "int8")
        for bit, doses in self._doses(hourly):
            last = clock_hour(_lasts_until(doses, step_hours)) + step_hours - 1
            actions[cover_argmax(len(hourly), *hourly.reach(doses, last)) >= 0] |= bit
        return self._settled(actions)

    def after(self, cohort: Cohort, step_hours: int) -> np.ndarray:
        """For each review of each stay, what was given in the step that follows it."""
        hourly = final(cohort)
        reviews = hourly.hour[hourly.last_rows] // step_hours + 1
        first_review, end = np.cumsum(reviews) - reviews, hourly.now[hourly.last_rows]
        actions = np.zeros(reviews.sum(), "int8")
        for bit, doses in self._doses(hourly):
            until = _lasts_until(doses, step_hours)
            # A stay that ends before its next dose is due was still on the drug.
            due = (doses.end == NEVER) & (doses.time + _DOSE_HOURS * HOUR >= end[doses.stay])
            until = np.where(due, np.maximum(until, end[doses.stay]), until)
            first, last = (
                (clock_hour(time) - hourly.origin[doses.stay] - 1) // step_hours
                for time in (doses.time, until)
            )
            first, last = first.clip(0), np.minimum(last, reviews[doses.stay] - 1)
            actions[spans(first_review[doses.stay] + first, (last - first + 1).clip(0))] |= bit
        return self._settled(actions)

    def _doses(self, hourly: Hourly) -> list[tuple[int, Readings]]:
        doses = antibiotic_readings(hourly)
        named = [hourly.says(doses.text, [drug]) for drug in self.drugs]
        others = ~hourly.says(doses.text, self.drugs)
        return [(1 << bit, doses[which]) for bit, which in enumerate([*named, others])]

    def _settled(self, actions: np.ndarray) -> np.ndarray:
        """Another drug counts only when none of the named ones is given."""
        return np.where(actions > self.other, actions - self.other, actions)


def drugs_by_use(cohort: Cohort) -> dict[str, int]:
    """The number of stays that had each antibiotic, commonest first."""
    hourly = final(cohort)
    doses = antibiotic_readings(hourly)
    stays = {
        hourly.words()[code]: len(np.unique(doses.stay[doses.text == code]))
        for code in np.unique(doses.text[doses.text >= 0])
    }
    stays.pop(UNNAMED, None)
    return dict(sorted(stays.items(), key=lambda use: (-use[1], use[0])))


def stays_given(drug: str, cohort: Cohort) -> np.ndarray:
    """A mask over the stays."""
    hourly = final(cohort)
    doses = antibiotic_readings(hourly)
    return np.bincount(doses.stay[hourly.says(doses.text, [drug])], minlength=len(cohort)) > 0


def _lasts_until(doses: Readings, step_hours: int) -> np.ndarray:
    """An order lasts to its end. A dose lasts so that a daily drug shows in every short step."""
    carried = doses.time + max(0, _DOSE_HOURS - step_hours) * HOUR
    return np.where(doses.end == NEVER, carried, np.maximum(doses.end, doses.time))
