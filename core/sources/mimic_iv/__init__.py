"""MIMIC-IV: the `hosp` and `icu` modules."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ...records import Cohort
from ...report import ImportReport
from ..cleaning import clean
from ..database import Database, Rows, Table
from ..files import Source
from ..options import ReadOptions
from ..raw import only, within_stays
from ..scan import header
from . import drugs, laboratory, microbiology, treatments
from .chart import chart_events
from .items import ITEMS, ids_of
from .stays import read_stays, with_charted_facts

TITLE = "MIMIC-IV"
PATIENTS_PER_BATCH = 400
_CONTEXT_LOOKS_BACK = pd.Timedelta(hours=6)  # for a value at the start of the first window
_BESIDE_THE_DRUG_CHART = ("inputevents", "prescriptions")
_OUR_NAMES = {
    "stay_id": "key",
    "charttime": "time",
    "starttime": "time",
    "storetime": "known_at",
    "endtime": "end",
    "stoptime": "end",
}


TABLES: tuple[Table, ...] = (
    Table(
        "chartevents",
        chart_events,
        "stay_id itemid",
        "charttime storetime",
        "valuenum",
        "value",
        ("itemid", ids_of(ITEMS["chart"], ITEMS["chart_supports"], ITEMS["chart_notes"])),
    ),
    Table(
        "labevents",
        laboratory.lab_events,
        "hadm_id specimen_id itemid",
        "charttime storetime",
        "valuenum",
        "value comments",
        ("itemid", ids_of(ITEMS["lab"], ITEMS["lab_notes"])),
    ),
    Table(
        "inputevents",
        treatments.input_events,
        "stay_id itemid",
        "starttime endtime",
        "amount rate patientweight",
        "amountuom rateuom ordercategoryname statusdescription",
        optional="statusdescription",
    ),
    Table(
        "prescriptions",
        drugs.antibiotic_orders,
        "pharmacy_id",
        "starttime stoptime",
        texts="drug route",
        optional="pharmacy_id",
        naming=("drug", drugs.is_ordered_antibiotic),
    ),
    Table(
        "emar",
        drugs.charted_doses,
        "pharmacy_id",
        "charttime storetime",
        texts="medication event_txt",
        naming=("medication", drugs.is_charted_drug),
    ),
    Table(
        "outputevents", treatments.output_events, "stay_id itemid", "charttime storetime", "value"
    ),
    Table(
        "procedureevents",
        treatments.procedure_events,
        "stay_id itemid",
        "starttime endtime",
        where=("itemid", ids_of(ITEMS["procedure"])),
    ),
    Table(
        "microbiologyevents",
        microbiology.culture_events,
        "",
        "chartdate charttime storedate storetime",
        texts="spec_type_desc org_name ab_name interpretation test_name comments",
        optional="test_name comments",
    ),
)


def recognises(source: Source) -> bool:
    units = source.table("icustays")
    return units is not None and "stay_id" in map(str.lower, header(units))


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    tables, size = TABLES, PATIENTS_PER_BATCH
    if options.needed is not None:
        tables = tuple(_narrowed(table, options.needed) for table in TABLES)
        size = size * 3 // 2  # each has fewer rows
        report.note("Items that this command does not need are counted with the unused ones.")
    database = Database(tables, "subject_id", size, batch_cohort)
    return database.batches(source, read_stays(source, report), options, report)


def _narrowed(table: Table, needed: frozenset[str]) -> Table:
    if table.name == "inputevents" and needed.isdisjoint(ITEMS["intake"]):
        return replace(table, where=("itemid", ids_of(ITEMS["infusion"], ITEMS["antibiotic"])))
    if table.where is None:
        return table
    groups = (*ITEMS["chart"].items(), *ITEMS["lab"].items())
    unneeded = {item for variable, items in groups if variable not in needed for item in items}
    return replace(table, where=("itemid", set(table.where[1]) - unneeded))


def batch_cohort(stays: pd.DataFrame, tables: Rows, report: ImportReport) -> Cohort:
    parts, earlier = [], {}
    for table, rows in tables:
        rows = rows.rename(columns=_OUR_NAMES)
        if "key" in rows:
            codes = pd.Index(stays.key).get_indexer(rows.key)
            rows["stay_id"] = pd.Categorical.from_codes(codes, pd.Index(stays.stay_id))
        if table.name == "chartevents":
            stays = with_charted_facts(stays, rows)
        if "statusdescription" in rows:
            rows = only(rows, rows.statusdescription != "Rewritten", "rewritten order", report)
        if table.name in _BESIDE_THE_DRUG_CHART:
            earlier[table.name] = rows
        parts += table.events(rows, stays, report, **(earlier if table.name == "emar" else {}))
    bounds = stays.assign(admitted=stays.opens - _CONTEXT_LOOKS_BACK, ended=stays.closes)
    return clean(stays, within_stays(parts, bounds, report), report)
