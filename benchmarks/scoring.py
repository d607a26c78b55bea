"""`score` on copies of the MIMIC-IV demo, beside DuckDB merely loading the same tables."""

import gzip
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
from isal import igzip

from core.scores.table import score_table
from core.sources.reading import read

from .commands import run_command
from .harness import Measurement, data_folder, seconds

_TABLES = (
    "icustays chartevents inputevents outputevents procedureevents "
    "labevents prescriptions microbiologyevents admissions patients"
)
_FRESH_IDS = ("subject_id", "hadm_id", "stay_id", "specimen_id", "micro_specimen_id")
_COPIES, _MORE_COPIES = 20, 100


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as scratch:
        home, demo = Path(scratch, "workspace"), data_folder() / "mimic-iv-demo"
        took = seconds(lambda: run_command(home, "score", demo), 3)
        yield Measurement("score", "command", "The demo, 140 stays", took, "s")

        folder, size = _copied(Path(scratch), _COPIES), f"{140 * _COPIES:,} stays"
        runs = [(*run_command(home, "score", folder), _duckdb_loads(folder)) for _ in range(3)]
        took, peak, peer = pd.DataFrame(runs).median()
        beside = f"{took:.1f} s against {peer:.1f} s; medians of 3"
        yield Measurement(
            "score, as a share of DuckDB's load",
            "command",
            size,
            took / peer,
            "×",
            0.5,
            None,
            beside,
        )
        yield Measurement("score, peak memory", "command", size, peak, "MB", 1000)

        folder, size = _copied(Path(scratch), _MORE_COPIES), f"{140 * _MORE_COPIES:,} stays"
        longer, peak = run_command(home, "score", folder)
        yield Measurement(
            "score, five times the data",
            "command",
            size,
            longer / took,
            "×",
            5,
            None,
            f"{longer:.0f} s",
        )
        yield Measurement("score, peak memory", "command", size, peak, "MB", 2000)
        took, peak = run_command(home, "import", folder, "--name", "large")
        yield Measurement("import", "command", size, took, "s")
        yield Measurement("import, peak memory", "command", size, peak, "MB", 2000)


def accuracy() -> Iterator[Measurement]:
    ours = score_table(read(data_folder() / "mimic-iv-demo"), "mimic-code")
    sofa, sepsis = (
        pd.read_csv(
            data_folder() / f"mimic-iv-demo-reference/{name}.csv.gz", dtype={"stay_id": str}
        )
        for name in ("sofa", "sepsis3")
    )
    both = sofa.assign(time=pd.to_datetime(sofa.endtime)).merge(ours, on=["stay_id", "time"])
    hours, same = f"{len(sofa):,} hours of the demo", (both.sofa == both.sofa_24hours).mean()
    covered = 100 * len(both) / len(sofa)
    yield Measurement("mimic-code's hours covered", "Python", hours, covered, "%", at_least=99)
    yield Measurement("SOFA equals mimic-code's", "Python", hours, 100 * same, "%", at_least=99.9)
    differing = set(ours.stay_id[ours.sepsis3 == 1]) ^ set(sepsis.stay_id)
    septic = f"The demo; {len(sepsis)} stays with sepsis"
    yield Measurement(
        "Sepsis-3 differs from mimic-code's", "Python", septic, len(differing), "stays", 2
    )


def _tables(folder: Path) -> list[Path]:
    return [next(folder.rglob(f"{name}.csv.gz")) for name in _TABLES.split()]


def _copied(scratch: Path, copies: int) -> Path:
    folder, plain = scratch / str(copies), scratch / "part.csv"
    folder.mkdir()
    # The peer is timed on gzip's usual level. On the larger input that would take many minutes.
    pack = partial(gzip.open, compresslevel=6) if copies == _COPIES else igzip.open
    for path in _tables(data_folder() / "mimic-iv-demo"):
        with _duckdb() as database, pack(folder / path.name, "wb") as packed:
            database.read_csv(path, all_varchar=True).create("demo")
            ids = [name for name in _FRESH_IDS if name in database.table("demo").columns]
            for copy in range(copies):
                fresh = ", ".join(f"{name}::bigint + {copy * 10**8} AS {name}" for name in ids)
                part = database.sql(f"SELECT * REPLACE ({fresh}) FROM demo")
                part.write_csv(str(plain), header=not copy)
                packed.write(plain.read_bytes())
    return folder


def _duckdb_loads(folder: Path) -> float:
    def load() -> None:
        for path in _tables(folder):
            # One table at a time, which is quicker for DuckDB than holding them all.
            query = "CREATE OR REPLACE TABLE loaded AS FROM read_csv(?, all_varchar = true)"
            database.execute(query, [str(path)])

    with _duckdb() as database:
        return seconds(load)


def _duckdb() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    return database
