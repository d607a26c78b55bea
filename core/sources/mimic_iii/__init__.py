"""MIMIC-III, both its CareVue and its MetaVision halves."""

from collections.abc import Iterator

import pandas as pd

from ...records import Cohort
from ...report import ImportReport
from .. import mimic_iv
from ..database import Database, Rows, Table
from ..files import Source
from ..mimic_iv import drugs, treatments
from ..mimic_iv.items import ITEMS as MIMIC_IV
from ..mimic_iv.items import ids_of
from ..options import ReadOptions
from ..scan import header
from . import carevue, translation
from .stays import read_stays
from .translation import ITEMS, new_ids

TITLE = "MIMIC-III"
_PATIENTS_PER_BATCH = 400


def recognises(source: Source) -> bool:
    units = source.table("icustays")
    return units is not None and "icustay_id" in map(str.lower, header(units))


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    database = Database(_tables(), "subject_id", _PATIENTS_PER_BATCH, _batch_cohort)
    return database.batches(source, read_stays(source, report), options, report)


def _tables() -> list[Table]:
    chart_items = ids_of(MIMIC_IV["chart"], MIMIC_IV["chart_supports"], MIMIC_IV["chart_notes"])
    chart_items += [*new_ids("chart"), ITEMS["carevue"]["dialysis"]]
    lab_items = [*ids_of(MIMIC_IV["lab"]), *new_ids("lab")]
    ids = "icustay_id itemid"
    return [
        Table(
            "chartevents",
            translation.chart,
            ids,
            "charttime storetime",
            "valuenum error",
            "value",
            ("itemid", chart_items),
            "error",
        ),
        Table(
            "labevents",
            translation.labs,
            "hadm_id itemid",
            "charttime",
            "valuenum",
            "value",
            ("itemid", lab_items),
        ),
        Table(
            "inputevents_cv",
            carevue.inputs,
            ids,
            "charttime storetime",
            "amount rate",
            "amountuom rateuom stopped originalroute",
        ),
        Table(
            "inputevents_mv",
            translation.inputs,
            ids,
            "starttime endtime",
            "amount rate patientweight",
            "amountuom rateuom ordercategoryname statusdescription",
        ),
        Table(
            "prescriptions",
            translation.orders,
            times="startdate enddate",
            texts="drug route",
            naming=("drug", drugs.is_ordered_antibiotic),
        ),
        Table(
            "outputevents",
            translation.outputs,
            ids,
            "charttime storetime",
            "value iserror",
            optional="iserror",
        ),
        Table(
            "procedureevents_mv",
            treatments.procedure_events,
            ids,
            "starttime endtime",
            texts="statusdescription",
            where=("itemid", ids_of(MIMIC_IV["procedure"])),
        ),
        Table(
            "microbiologyevents",
            translation.cultures,
            times="chartdate charttime",
            texts="spec_type_desc org_name ab_name interpretation",
        ),
    ]


def _batch_cohort(stays: pd.DataFrame, tables: Rows, report: ImportReport) -> Cohort:
    def in_their_terms() -> Rows:
        for table, rows in tables:
            if table.name == "chartevents":
                rows = translation.translated_chart(rows, report)
            yield table, rows.rename(columns={"icustay_id": "stay_id"})

    return mimic_iv.batch_cohort(stays, in_their_terms(), report)
