"""What each sample grew, when that was reported, and what it was susceptible to."""

from functools import partial

import numpy as np
import pandas as pd

from ..concepts.antibiotics import ANTIBIOTICS
from ..concepts.organisms import organisms_in
from ..concepts.species import species_of
from ..concepts.variables import VARIABLES
from ..records import Cohort
from ..scores.readings import HOUR
from ..scores.sepsis3 import ROUTINE_SPECIMEN
from .calendar import days_of

UNIDENTIFIED = "Not identified to a listed genus"
_CULTURES = ("blood_culture", "other_culture")
_TESTS = ("susceptible_to", "intermediate_to", "resistant_to")
_NO_GROWTH = list(VARIABLES["blood_culture"].states)
_BEFORE_ADMISSION = 24 * HOUR
"""The cultures that bring a patient to the unit are mostly drawn just before."""


def culture_rows(cohort: Cohort) -> pd.DataFrame:
    """Every row of a culture, marked as a `screening` swab or not."""
    rows = _rows(cohort, _CULTURES)
    return rows.assign(screening=rows.detail.map(ROUTINE_SPECIMEN.search).notna())


def susceptibility_rows(cohort: Cohort) -> pd.DataFrame:
    return _rows(cohort, _TESTS)


def tested_isolates(cohort: Cohort) -> pd.DataFrame:
    """`stay`, `day`, `drawn`, `species`, `drug` and `susceptible`, less screening swabs.

    Where two tests of one species in one sample disagree, the worse stands.
    """
    tests = _with_samples(susceptibility_rows(cohort), _growth(culture_rows(cohort)))
    admitted = cohort.stays.admitted.to_numpy().view("int64")[tests.stay]
    tests = tests[~tests.screening & (tests.drawn >= admitted - _BEFORE_ADMISSION)]
    tests = tests[tests.text.isin([*ANTIBIOTICS, "methicillin"])]
    tests = tests.assign(drug=tests.text, susceptible=tests.variable == "susceptible_to")
    found = tests.groupby(["stay", "drawn", "species", "drug"], as_index=False).susceptible.min()
    return found.assign(day=days_of(cohort.stays, found.stay.to_numpy(), found.drawn.to_numpy()))


def first_isolates(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests of each `patient`'s first isolate of each species, among these."""
    isolate = ["patient", "species", "stay", "drawn"]
    first = tests.sort_values("drawn", kind="stable").drop_duplicates(isolate[:2])
    return tests.merge(first[isolate])


def _rows(cohort: Cohort, variables: tuple[str, ...]) -> pd.DataFrame:
    """Times are in seconds. `known` is no later than `time` where no such time is recorded."""
    events = cohort.events[cohort.events.variable.isin(variables)]
    events = events[events.convention != "mimic-code"]
    texts = {name: events[name].astype("str").fillna("") for name in ("variable", "text", "detail")}
    return pd.DataFrame(texts).assign(
        stay=events.stay_id.cat.codes.astype("int64"),
        time=events.time.to_numpy().view("int64"),
        known=np.fmax(events.known_at.to_numpy(), events.time.to_numpy()).view("int64"),
    )


def _growth(cultures: pd.DataFrame) -> pd.DataFrame:
    """A row for each species of each time. It is `screening` unless another specimen grew it."""
    grown = cultures[~cultures.text.isin(_NO_GROWTH)]
    grown = grown.assign(organism=grown.text.map(organisms_in)).explode("organism").dropna()
    grown = grown.assign(species=_species(grown.organism), drawn=grown.time)
    return grown.groupby(["drawn", "stay", "species"]).screening.min().reset_index()


def _with_samples(tests: pd.DataFrame, grown: pd.DataFrame) -> pd.DataFrame:
    """A test is of the latest growth of the species that it names, or of its own time.

    One that names no organism is of the latest growth, if that was of just one species.
    """
    tests = tests.sort_values("time")
    latest = partial(pd.merge_asof, left_on="time", right_on="drawn")
    named = tests[tests.detail != ""]
    named = named.assign(species=_species(named.detail))
    named = latest(named, grown, by=["stay", "species"])
    known = grown[grown.species != UNIDENTIFIED]
    mixed = known.duplicated(["stay", "drawn"], keep=False)
    known = known.assign(species=known.species.mask(mixed, UNIDENTIFIED))
    unnamed = latest(tests[tests.detail == ""], known, by="stay")
    tests = pd.concat([named, unnamed], ignore_index=True)
    return tests.assign(
        drawn=tests.drawn.fillna(tests.time).astype("int64"),
        species=tests.species.fillna(UNIDENTIFIED),
        screening=tests.screening.fillna(False).astype(bool),
    )


def _species(organisms: pd.Series) -> pd.Series:
    return organisms.map(species_of).astype("str").fillna(UNIDENTIFIED)
