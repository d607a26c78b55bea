"""The definitions of sepsis. Under each, a stay is yes, no, or cannot be judged."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..concepts.diagnoses import names_sepsis
from ..errors import AtlasError
from ..records import TIME, Cohort
from .adult_sepsis_event import sepsis_events
from .antibiotic_readings import ANTIBIOTIC_VARIABLES
from .conventions import BEDSIDE, MIMIC_CODE, Convention
from .hourly import Hourly, final
from .readings import NEVER, Readings, clock_hour
from .sepsis3 import (
    SEPSIS3_NEEDS,
    SHOCK_NEEDS,
    episodes_of,
    suspected_by_antibiotics,
    suspected_infections,
    unscored,
)

SEPSIS3, RECORDED = "sepsis3", "recorded"
_LABEL = "recorded_sepsis"
_ADULT_AGE = 18
BySite = Mapping[str, Collection[str]]
"""The variables that each hospital records, as in `Cohort.recorded`."""


@dataclass(frozen=True)
class _Found:
    episodes: pd.DataFrame
    undecided: np.ndarray
    """For each stay: without an episode, its own record leaves the question open."""


@dataclass(frozen=True)
class Definition:
    label: str
    needs: str
    kinds: tuple[frozenset[str], ...]
    """A hospital must record a variable of each kind."""
    find: Callable[[Cohort], _Found]


def _by_sofa(
    suspect: Callable[[Hourly], pd.DataFrame], convention: Convention, cohort: Cohort
) -> _Found:
    hourly = final(cohort, convention)
    suspicions = suspect(hourly)
    return _Found(episodes_of(hourly, suspicions), unscored(hourly, suspicions))


def _by_cdc(cohort: Cohort) -> _Found:
    events, is_child = sepsis_events(final(cohort)), (cohort.stays.age < _ADULT_AGE).to_numpy()
    is_open = np.bincount(events.stay[events.open], minlength=len(cohort)) > 0
    return _Found(events[~events.open & ~is_child[events.stay]], is_open | is_child)


def labelled_septic(hourly: Hourly) -> Readings:
    """The source's own labels that say yes."""
    labels = hourly.readings(_LABEL)
    return labels[hourly.says(labels.text, ["yes"])]


def _by_label(cohort: Cohort) -> _Found:
    labels = labelled_septic(final(cohort))
    episodes = pd.DataFrame({"stay": labels.stay, "suspected": labels.time, "onset": labels.time})
    return _Found(episodes, np.zeros(len(cohort), bool))


DEFINITIONS = {
    SEPSIS3: Definition(
        "Sepsis-3 (bedside)",
        "antibiotics and cultures",
        SEPSIS3_NEEDS,
        partial(_by_sofa, suspected_infections, BEDSIDE),
    ),
    "sepsis3_mimic_code": Definition(
        "Sepsis-3 (mimic-code)",
        "antibiotics and cultures",
        SEPSIS3_NEEDS,
        partial(_by_sofa, suspected_infections, MIMIC_CODE),
    ),
    "antibiotics_only": Definition(
        "Antibiotics only",
        "antibiotics",
        (ANTIBIOTIC_VARIABLES,),
        partial(_by_sofa, suspected_by_antibiotics, BEDSIDE),
    ),
    "adult_sepsis_event": Definition(
        "Adult Sepsis Event",
        "antibiotics and blood cultures",
        (ANTIBIOTIC_VARIABLES, frozenset({"blood_culture"})),
        _by_cdc,
    ),
    RECORDED: Definition(
        "Recorded", "the source's diagnoses or its label", (frozenset({_LABEL}),), _by_label
    ),
}
DECIDING = frozenset().union(*SHOCK_NEEDS, *(k for one in DEFINITIONS.values() for k in one.kinds))
"""The variables on which it depends whether a stay can be judged."""


def definition_named(key: str) -> Definition:
    if key not in DEFINITIONS:
        raise AtlasError(f"No definition is named {key!r}. Choose from {', '.join(DEFINITIONS)}.")
    return DEFINITIONS[key]


def episodes(cohort: Cohort, key: str) -> pd.DataFrame:
    """A row for each suspicion that meets it: `stay`, a row number, `suspected` and `onset`."""
    found = (
        definition_named(key).find(cohort.from_admission).episodes[["stay", "suspected", "onset"]]
    )
    return found.astype("int64").sort_values(["stay", "onset", "suspected"], ignore_index=True)


def findings(cohort: Cohort, key: str) -> pd.DataFrame:
    """By each stay's own record: KEY, which `judged` completes, KEY_onset and KEY_onset_hour.

    The hour counts from admission, and is 0 for an onset before it.
    """
    cohort = cohort.from_admission
    found, first = definition_named(key).find(cohort), np.full(len(cohort), NEVER)
    np.minimum.at(first, found.episodes.stay.to_numpy(), found.episodes.onset.to_numpy())
    met = first < NEVER
    hours = (clock_hour(first) - final(cohort).origin).clip(0)
    return pd.DataFrame(
        {
            key: pd.arrays.BooleanArray(met, ~met & found.undecided),
            f"{key}_onset": np.where(met, first.view(TIME), np.datetime64("NaT", "s")),
            f"{key}_onset_hour": np.where(met, hours, np.nan),
        }
    )


def judged(stays: pd.DataFrame, recorded: BySite, key: str) -> pd.Series:
    """The stays' column KEY, emptied where a no would only mean that nothing is recorded."""
    met = stays[key] | _diagnosed(stays) if key == RECORDED else stays[key]
    return met.where(can_judge(stays, recorded, key) | met.to_numpy(bool, na_value=False))


def can_judge(stays: pd.DataFrame, recorded: BySite, key: str) -> np.ndarray:
    """For each stay, whether its hospital records what the definition needs."""
    by_site = records_each(stays, recorded, definition_named(key).kinds)
    if key == RECORDED:
        by_site |= stays.coded_sepsis.notna()
        # Diagnoses that never name sepsis may be in words that are not understood.
        if _diagnosed(stays).any():
            by_site |= stays.diagnosis.notna()
    return by_site.to_numpy()


def records_each(
    stays: pd.DataFrame, recorded: BySite, kinds: Sequence[frozenset[str]]
) -> pd.Series:
    """For each stay, whether its hospital records a variable of each kind."""
    able = [site for site, held in recorded.items() if all(kind & set(held) for kind in kinds)]
    return stays.site.fillna("").isin(able)


def _diagnosed(stays: pd.DataFrame) -> pd.Series:
    septic = list(filter(names_sepsis, stays.diagnosis.dropna().unique()))
    return (stays.coded_sepsis == 1) | stays.diagnosis.isin(septic)
