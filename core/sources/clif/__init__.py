"""The Common Longitudinal ICU data Format (CLIF) 2.1 and 3.0, as Parquet or CSV."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from ...errors import AtlasError
from ...records import Cohort
from ...report import ImportReport
from ..cleaning import clean
from ..database import Database, Rows, Table
from ..files import Source
from ..options import ReadOptions
from ..raw import only, within_stays
from . import measurements, treatments
from .items import ITEMS, small_table, stores_times, with_instants
from .stays import read_code_status, read_stays

TITLE = "CLIF"
_ADMISSIONS_PER_BATCH = 1000
_MEDICATION = "med_order_id mar_action_category med_name med_route_category med_route_name"
_FLUID_CHARTS = {"clif_input": "iv_fluid", "clif_output": "fluid_removed"}
"""Where a site has one of these tables, no other table adds to its variable."""


def recognises(source: Source) -> bool:
    return any(source.table(f"clif_{name}") for name in ("adt", "hospitalization", "vitals"))


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    if not source.table("clif_adt"):
        raise AtlasError(f"{source.path} has no clif_adt table, which tells the ICU stays.")
    tables = [
        table
        if stores_times(source, table.name)
        else replace(table, times="", texts=f"{table.times} {table.texts}")
        for table in _tables(source)
    ]
    charted = [variable for name, variable in _FLUID_CHARTS.items() if source.table(name)]
    batch_cohort = partial(_batch_cohort, read_code_status(source, report), charted)
    database = Database(tables, "hospitalization_id", _ADMISSIONS_PER_BATCH, batch_cohort)
    return database.batches(source, read_stays(source, report), options, report)


def _tables(source: Source) -> list[Table]:
    """Each table's first time is when its row was true."""
    tests = small_table(
        source,
        "clif_microbiology_susceptibility",
        "organism_id antimicrobial_category susceptibility_category",
    )
    settings = " ".join(ITEMS["respiratory_columns"])
    circuits = " ".join(ITEMS["circulation"]["columns"])
    usual = [
        Table(
            "clif_vitals", measurements.vitals, "", "recorded_dttm", "vital_value", "vital_category"
        ),
        Table(
            "clif_labs",
            measurements.labs,
            "",
            "lab_collect_dttm lab_result_dttm",
            "lab_value_numeric",
            "lab_category lab_value reference_unit lab_specimen_category",
            optional="lab_collect_dttm lab_value lab_value_numeric reference_unit "
            "lab_specimen_category",
        ),
        Table(
            "clif_patient_assessments",
            measurements.assessments,
            "",
            "recorded_dttm",
            "numerical_value",
            "assessment_category categorical_value",
            optional="categorical_value",
        ),
        Table(
            "clif_respiratory_support",
            treatments.respiratory_support,
            "",
            "recorded_dttm",
            settings,
            "device_category mode_category",
            optional=f"{settings} mode_category",
        ),
        *(
            Table(
                f"clif_medication_admin_{kind}",
                events,
                "",
                "admin_dttm",
                "med_dose",
                f"med_category med_dose_unit {_MEDICATION}",
                optional=_MEDICATION,
            )
            for kind, events in (
                ("continuous", treatments.infusions),
                ("intermittent", treatments.doses),
            )
        ),
        Table(
            "clif_microbiology_culture",
            partial(measurements.microbiology, tests),
            "",
            "collect_dttm result_dttm",
            "",
            "organism_id fluid_category method_category organism_category",
            optional="organism_id method_category result_dttm",
        ),
    ]
    removed = "ultrafiltration_out"
    recorded = partial(Table, times="recorded_dttm")
    circulation = partial(recorded, events=treatments.circulatory_support, texts=circuits)
    by_version = [
        recorded(
            "clif_crrt_therapy", treatments.continuous_dialysis, numbers=removed, optional=removed
        ),
        recorded("clif_renal_replacement_therapy", treatments.dialysis, texts="mode_category"),
        recorded(
            "clif_intermittent_dialysis",
            treatments.dialysis,
            texts="mode_category",
            optional="mode_category",
        ),
        circulation("clif_ecmo_mcs", optional=circuits),
        circulation("clif_mcs", optional=circuits),
        recorded("clif_input", measurements.inputs, numbers="input_volume", texts="input_category"),
        recorded(
            "clif_output",
            measurements.outputs,
            numbers="output_value",
            texts="output_group output_unit",
            optional="output_unit",
        ),
    ]
    return usual + [table for table in by_version if source.table(table.name)]


def _batch_cohort(
    code_status: pd.DataFrame,
    charted: list[str],
    stays: pd.DataFrame,
    tables: Rows,
    report: ImportReport,
) -> Cohort:
    parts = treatments.code_status(code_status, stays)
    for table, rows in tables:
        if len(rows):
            rows = with_instants(rows)
            time = rows[next(name for name in table.columns if name.endswith("_dttm"))]
            rows = rows.assign(subject_id=rows.hospitalization_id, time=time)
            told = [] if table.name in _FLUID_CHARTS else charted
            parts += [
                only(part, ~part.variable.isin(told), "volume that the fluid chart has", report)
                for part in table.events(rows, stays, report)
            ]
    return clean(stays, within_stays(parts, stays, report), report)
