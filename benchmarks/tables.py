"""Reading plain tables and FHIR, checking a feed's batch, and the Data page's answers."""

import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from core.cohorts.baseline import baseline_table, first_day
from core.cohorts.criteria import Criteria
from core.cohorts.filters import select
from core.cohorts.groups import groups
from core.records import Cohort
from core.scores.summary import stay_summary
from core.simulation import simulate
from core.sources.fhir.feed import check_bundle
from core.sources.options import ReadOptions
from core.sources.plain.feed import check_csv, check_json
from core.sources.preview import preview
from core.sources.reading import read

from .commands import run_command
from .harness import Measurement, data_folder, seconds

CLICK_MS = 300
COPIES = 10
_UNQUOTED = pyarrow.csv.WriteOptions(quoting_style="none")
BATCH_MS = 1000 / 40 / 4  # 40 batches a second may take a quarter of one core
VITALS = {"8867-4": 80, "8480-6": 120, "8462-4": 70, "8478-0": 85, "59408-5": 97, "9279-1": 14}


def measure() -> Iterator[Measurement]:
    cohort = simulate(3000, 0).cohort
    with tempfile.TemporaryDirectory() as folder:
        yield from _files(table := _long_table(cohort), Path(folder))
        yield from _large_file(table, Path(folder))
    yield from _batches()
    yield from _descriptions(cohort)
    taken = seconds(partial(read, data_folder() / "fhir-demo"))
    yield Measurement("Read a FHIR bulk export", "Python", "MIMIC-IV demo on FHIR", taken, "s")


def _files(table: pa.Table, folder: Path) -> Iterator[Measurement]:
    times = []
    for rows, limit in ((len(table) // 10, None), (len(table), 1)):
        path, size = folder / f"{rows}.csv", f"{rows:,} rows"
        pyarrow.csv.write_csv(table[:rows], path, _UNQUOTED)
        ours, peer = (seconds(partial(load, path), 3) for load in (read, _load_with_pandas))
        times.append(ours)
        feature = "Read and check a long CSV, as a share of pandas's bare load"
        beside = f"{ours:.2f} s against {peer:.2f} s; medians of 3"
        yield Measurement(feature, "Python", size, ours / peer, "×", limit, beside=beside)
    yield Measurement("Ten times the rows", "Python", size, times[1] / times[0], "× the time", 10)
    taken = 1000 * seconds(partial(preview, path, ReadOptions()), repeats=3)
    yield Measurement("Preview an import", "Python", size, taken, "ms", CLICK_MS)


def _large_file(table: pa.Table, folder: Path) -> Iterator[Measurement]:
    path, home = scattered(table, COPIES, folder / "large.csv"), folder / "workspace"
    size = f"A CSV of {COPIES * len(table):,} rows in no order"
    for command in (
        ("import", path, "--name", "large"),
        ("score", path),
        ("predict", "warning", path, "--using", "starter", "--hour", 24),
    ):
        took, peak = run_command(home, *command)
        feature = f"{command[0]}, peak memory"
        yield Measurement(feature, "command", size, peak, "MB", 2000, beside=f"In {took:.0f} s")


def scattered(table: pa.Table, copies: int, path: Path) -> Path:
    """The table again and again under fresh ids, with each stay's rows all over the file."""
    table = table.take(np.random.default_rng(0).permutation(len(table)))
    table = table.set_column(0, "stay_id", table["stay_id"].cast(pa.string()))
    with pyarrow.csv.CSVWriter(path, table.schema, write_options=_UNQUOTED) as writer:
        for rows, copy in product(table.to_batches(20_000), range(copies)):
            ids = pc.binary_join_element_wise(rows["stay_id"], str(copy), "-")
            writer.write(rows.set_column(0, "stay_id", ids))
    return path


def _long_table(cohort: Cohort) -> pa.Table:
    events = pa.Table.from_pandas(cohort.events.round({"value": 2}))
    value = pc.coalesce(events["text"].cast(pa.string()), events["value"].cast(pa.string()))
    return events.select(["stay_id", "time", "variable", "known_at", "end"]).append_column(
        "value", value
    )


def _load_with_pandas(path: Path) -> pd.DataFrame:
    texts = dict.fromkeys(("stay_id", "variable", "value"), "str")
    return pd.read_csv(
        path, dtype=texts, parse_dates=["time", "known_at", "end"], date_format="ISO8601"
    )


def _batches() -> Iterator[Measurement]:
    at, names = "2024-03-01T08:00:05Z", ("heart_rate", "sbp", "dbp", "map", "spo2", "resp_rate")
    rows = [
        {"stay_id": "A", "time": at, "variable": name, "value": value}
        for name, value in zip(names, VITALS.values(), strict=True)
    ]
    entries = [
        {
            "resource": {
                "resourceType": "Observation",
                "id": code,
                "status": "final",
                "code": {"coding": [{"system": "http://loinc.org", "code": code}]},
                "encounter": {"reference": "Encounter/A"},
                "effectiveDateTime": at,
                "valueQuantity": {"value": value},
            }
        }
        for code, value in VITALS.items()
    ]
    bodies = {
        "JSON": (check_json, json.dumps(rows)),
        "CSV": (check_csv, pd.DataFrame(rows).to_csv(index=False)),
        "FHIR": (check_bundle, json.dumps({"resourceType": "Bundle", "entry": entries})),
    }
    for kind, (check, body) in bodies.items():
        taken = 1000 * seconds(partial(check, body.encode(), datetime.now(UTC)), repeats=100)
        yield Measurement(
            "Check a feed's batch", "Python", f"6 vitals as {kind}", taken, "ms", BATCH_MS
        )


def _descriptions(cohort: Cohort) -> Iterator[Measurement]:
    criteria = Criteria("sepsis", (18, 80), (2, None), (1, None), first_stay_only=True)
    for copies in (1, 17):
        summary = pd.concat([stay_summary(cohort)] * copies, ignore_index=True)
        day = pd.concat([first_day(cohort)] * copies, ignore_index=True)
        masks, size = groups(summary, "hospital_death"), f"{len(summary):,} stays"
        work = {
            "Filter a cohort": partial(select, summary, criteria),
            "Table 1": partial(baseline_table, summary, day, masks, set(cohort.variables)),
        }
        for feature, run in work.items():
            yield Measurement(feature, "Python", size, 1000 * seconds(run, 3), "ms", CLICK_MS)
