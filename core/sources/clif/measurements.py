"""CLIF's charts, tests and fluids. Rows arrive with `subject_id` (the admission) and `time`."""

import numpy as np
import pandas as pd

from ...records import BLOOD_OR_FEED
from ...report import ImportReport
from ..cultures import NEGATIVE, cultures, findings, seen_in_stain
from ..raw import (
    CULTURE_TAKES,
    INFECTION_LOOK_BACK,
    LOOK_BACK,
    by_patient,
    events_of,
    first_match,
    matches,
    numbers_in,
    only,
    relabelled,
    used,
)
from .items import Parts, mapped


def vitals(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    rows = _named(rows, rows.vital_category, "vitals", report)
    rows, body = rows.assign(value=rows.vital_value), rows.variable.isin(["weight", "height"])
    return [
        events_of(by_patient(rows[~body], stays, LOOK_BACK, report)),
        events_of(by_patient(rows[body], stays, INFECTION_LOOK_BACK, report)),
    ]


def labs(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    rows = _named(rows, rows.lab_category, "labs", report)
    rows = by_patient(
        rows.assign(time=rows.time.fillna(rows.lab_result_dttm)), stays, LOOK_BACK, report
    )
    written, comparator = numbers_in(rows.lab_value)
    events = events_of(
        rows,
        value=np.where(rows.lab_value_numeric.isna(), written, rows.lab_value_numeric),
        comparator=comparator,
        unit=rows.reference_unit.where(~rows.variable.isin(["ph", "inr"])),
        specimen=rows.lab_specimen_category,
        known_at=rows.lab_result_dttm,
    )
    return [events]


def assessments(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    rows = _named(rows, rows.assessment_category, "assessments", report)
    rows = by_patient(rows, stays, LOOK_BACK, report)
    # A tube is written as a verbal score of 0, and the total beside it is then a guess.
    tube = (rows.variable == "gcs_verbal") & (rows.numerical_value == 0)
    guessed = (rows.variable == "gcs") & tube.groupby([rows.stay, rows.time]).transform("any")
    worded = rows.categorical_value.astype("str").where(rows.variable == "acvpu")
    rows = rows.assign(value=rows.numerical_value.mask(tube), text=worded.mask(tube, "T"))
    return [events_of(only(rows, ~guessed, "GCS total beside a tube", report))]


def inputs(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    """Bladder irrigant comes back with the urine, and so is taken off it."""
    rows = by_patient(_named(rows, rows.input_category, "inputs", report), stays, LOOK_BACK, report)
    volume = rows.input_volume.mask(rows.variable == "urine", -rows.input_volume.abs())
    mark = first_match({BLOOD_OR_FEED: "^(blood.products|parenteral)"})
    return [events_of(rows, value=volume, detail=relabelled(rows.input_category, mark))]


def outputs(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    rows = used(rows, ~matches(rows.output_unit, "occurrence"), "outputs", report)
    rows = by_patient(_named(rows, rows.output_group, "outputs", report), stays, LOOK_BACK, report)
    return [events_of(rows, value=rows.output_value, unit=rows.output_unit)]


def microbiology(
    tests: pd.DataFrame, rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport
) -> Parts:
    """`tests` is the whole table of susceptibilities, which names no admission."""
    rows = by_patient(rows, stays, INFECTION_LOOK_BACK, report).astype({"organism_id": "str"})
    reported = rows.result_dttm.fillna(rows.time + CULTURE_TAKES)
    rows = rows.assign(
        specimen=relabelled(rows.fluid_category, _spaced),
        organism=relabelled(rows.organism_category, _spaced),
        known_at=reported,
        tested_at=reported,
    )
    stained = matches(rows.method_category, "stain|smear")
    stains = rows[stained].assign(text=relabelled(rows.organism[stained], _seen))
    report.leave_out("test that is no culture and found nothing", stains.text.isna().sum())
    grown = rows[~stained].merge(tests.dropna(subset="organism_id"), how="left", on="organism_id")
    grown = grown.assign(
        drug=grown.antimicrobial_category, verdict=mapped(grown.susceptibility_category, "verdicts")
    )
    return [*cultures(grown, report), findings(stains)]


def _named(
    rows: pd.DataFrame, categories: pd.Series, table: str, report: ImportReport
) -> pd.DataFrame:
    variable = mapped(categories, table)
    return used(rows.assign(variable=variable), variable.notna(), table, report, categories)


def _seen(organism: str) -> str | None:
    nothing = organism.lower() in (NEGATIVE, "no growth")
    return None if nothing else seen_in_stain(organism) or organism


def _spaced(category: str) -> str:
    return category.replace("_", " ")
