"""The eICU Collaborative Research Database: many hospitals, offsets instead of times."""

from collections.abc import Iterator

import pandas as pd

from ...records import Cohort
from ...report import ImportReport
from ..cleaning import clean
from ..database import Database, Rows, Table
from ..files import Source
from ..options import ReadOptions
from ..raw import relabelled, within_stays
from ..scan import header
from . import measurements, treatments
from .items import ITEMS, at
from .stays import body_size, read_stays

TITLE = "eICU"
_KEY = "patientunitstayid"
_STAYS_PER_BATCH = 700

# Each table's first number is the offset at which its row was true.
_TABLES = (
    Table(
        "vitalperiodic",
        measurements.monitors,
        numbers=" ".join(["observationoffset", *ITEMS["vitalperiodic"]]),
    ),
    Table(
        "vitalaperiodic",
        measurements.cuff_pressures,
        numbers=" ".join(["observationoffset", *ITEMS["vitalaperiodic"]]),
    ),
    Table(
        "nursecharting",
        measurements.nurse_chart,
        numbers="nursingchartoffset nursingchartentryoffset",
        texts="nursingchartcelltypevallabel nursingchartcelltypevalname nursingchartvalue",
        where=("nursingchartcelltypevallabel", ITEMS["nursecharting"]),
    ),
    Table(
        "physicalexam",
        measurements.examinations,
        numbers="physicalexamoffset",
        texts="physicalexampath physicalexamvalue",
    ),
    Table(
        "respiratorycharting",
        measurements.respiratory_chart,
        numbers="respchartoffset respchartentryoffset",
        texts="respchartvaluelabel respchartvalue",
        where=("respchartvaluelabel", ITEMS["respiratorycharting"]),
    ),
    Table(
        "lab",
        measurements.labs,
        numbers="labresultoffset labresult labresultrevisedoffset",
        texts="labname labresulttext",
        where=("labname", ITEMS["lab"]),
    ),
    Table(
        "intakeoutput",
        measurements.fluids,
        numbers="intakeoutputoffset intakeoutputentryoffset cellvaluenumeric",
        texts="cellpath",
    ),
    Table(
        "infusiondrug",
        treatments.infusions,
        numbers="infusionoffset",
        texts="drugname drugrate infusionrate drugamount volumeoffluid patientweight",
        optional="infusionrate",
    ),
    Table(
        "medication",
        treatments.orders,
        numbers="drugstartoffset drugorderoffset drugstopoffset drughiclseqno gtc",
        texts="drugname routeadmin frequency drugordercancelled prn",
        optional="gtc prn",
    ),
    Table(
        "microlab",
        treatments.microbiology,
        numbers="culturetakenoffset",
        texts="culturesite organism antibiotic sensitivitylevel",
    ),
    Table(
        "treatment",
        treatments.listed_treatments,
        numbers="treatmentoffset",
        texts="treatmentstring",
    ),
    Table(
        "careplangeneral",
        treatments.care_plans,
        numbers="cplitemoffset",
        texts="cplgroup cplitemvalue",
        where=("cplgroup", ["Ventilation", "Airway", "Care Limitation"]),
    ),
    Table(
        "respiratorycare",
        treatments.airways,
        numbers="respcarestatusoffset",
        texts="airwaytype",
        where=("airwaytype", ["Oral ETT", "Nasal ETT", "Double-Lumen Tube"]),
    ),
)


def recognises(source: Source) -> bool:
    patients = source.table("patient")
    return patients is not None and _KEY in map(str.lower, header(patients))


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    database = Database(_TABLES, _KEY, _STAYS_PER_BATCH, _batch_cohort)
    return database.batches(source, read_stays(source, report), options, report)


def _batch_cohort(stays: pd.DataFrame, tables: Rows, report: ImportReport) -> Cohort:
    parts = body_size(stays)
    for table, rows in tables:
        if len(rows):
            rows["stay_id"] = relabelled(rows[_KEY], str)
            rows["time"] = at(rows[table.numbers.split()[0]])
            parts += table.events(rows, report)
    raw = treatments.reconcile_ventilation(within_stays(parts, stays, report), report)
    return clean(stays, treatments.reconcile_listed(raw, report), report)
