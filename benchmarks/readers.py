"""Importing the published databases, and what the readers find in them."""

import gzip
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from core.scores.table import score_table
from core.sources.reading import read

from .commands import run_command
from .harness import Measurement, data_folder, seconds

SETS = {
    "challenge-2019": ("Challenge 2019", 20_336, None),
    "challenge-2012": ("Challenge 2012, sets a and b", 8000, 1122),
    "eicu-demo": ("eICU demo", 2520, 212),
    "mimic-iii-demo": ("MIMIC-III demo", 136, None),
    "clif-demo": ("CLIF demo", None, None),
}
"""The title of each, with the stays and hospital deaths that it is known to hold."""
EICU_COPIES = 10
_PEER_FILES = 1000


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        paths = {title: data_folder() / name for name, (title, _, _) in SETS.items()}
        paths[f"eICU demo, {EICU_COPIES} times over"] = copied_eicu(Path(folder), EICU_COPIES)
        for number, (title, path) in enumerate(paths.items()):
            took, peak = run_command(Path(folder, "workspace"), "import", path, "--name", number)
            limit, beside = (20, _pandas_on_2019(path)) if title == "Challenge 2019" else (None, "")
            yield Measurement(
                "Import, with scores", "command", title, took, "s", limit, beside=beside
            )
            yield Measurement("Import, peak memory", "command", title, peak, "MB", 2000)
        took, peak = run_command(
            Path(folder, "workspace"), "predict", "livemap", path, "--using", "starter"
        )
        beside = f"In {took:.0f} s"
        yield Measurement("predict, peak memory", "command", title, peak, "MB", 2000, beside=beside)


def accuracy() -> Iterator[Measurement]:
    for name, (title, stays, deaths) in SETS.items():
        if stays:
            found = read(data_folder() / name).stays
            yield Measurement("Stays found", "Python", title, len(found), "stays", stays, stays)
        if deaths:
            died = found.hospital_death.sum()
            yield Measurement(
                "Hospital deaths found", "Python", title, died, "deaths", deaths, deaths
            )
    yield from _clif_beside_mimic()


def copied_eicu(folder: Path, copies: int) -> Path:
    """The demo again and again, with fresh stay ids."""
    target, key = folder / "eicu", "patientunitstayid"
    target.mkdir()
    for path in (data_folder() / "eicu-demo").glob("*.csv.gz"):
        with gzip.open(path, "rt") as stream:
            types = dict.fromkeys(stream.readline().strip().split(","), pa.string())
        if key in types:
            as_text = pyarrow.csv.ConvertOptions(column_types=types, strings_can_be_null=True)
            table = pyarrow.csv.read_csv(
                path, None, pyarrow.csv.ParseOptions(newlines_in_values=True), as_text
            )
            ids, at = table[key].cast("int64"), table.column_names.index(key)
            schema = table.schema.set(at, pa.field(key, ids.type))
            with pyarrow.csv.CSVWriter(target / path.stem, schema) as writer:
                for copy in range(copies):
                    writer.write(table.set_column(at, key, pc.add(ids, copy * 10**7)))
    return target


def _pandas_on_2019(folder: Path) -> str:
    with zipfile.ZipFile(next(folder.glob("*.zip"))) as archive:
        names = [name for name in archive.namelist() if name.endswith(".psv")]
        took = seconds(lambda: [pd.read_csv(archive.open(n), sep="|") for n in names[:_PEER_FILES]])
    whole = took * len(names) / _PEER_FILES
    return f"pandas, only loading the files: {whole:.1f} s, scaled from {_PEER_FILES:,} of them"


def _clif_beside_mimic() -> Iterator[Measurement]:
    cohorts = [read(data_folder() / name) for name in ("clif-demo", "mimic-iv-demo")]
    for convention in ("mimic-code", "bedside"):
        clif, mimic = (
            score_table(c, convention).merge(c.stays[["stay_id", "patient_id"]]) for c in cohorts
        )
        both = clif.assign(time=clif.time - pd.Timedelta(hours=5)).merge(
            mimic, on=["patient_id", "time"]
        )
        for organ in ("liver", "coagulation"):
            ours, theirs = (both[f"sofa_{organ}_{side}"].astype("float64") for side in "xy")
            strictly = (ours.fillna(-1) == theirs.fillna(-1)).mean()
            yield Measurement(
                f"CLIF's {organ} score equals MIMIC-IV's, with empty as 0",
                "Python",
                f"{len(both):,} hours of the demos, {convention}",
                100 * float((ours.fillna(0) == theirs.fillna(0)).mean()),
                "%",
                at_least=98,
                beside=f"{strictly:.1%} when empty differs from 0; CLIF lacks some emergency labs"
                if strictly < 1
                else "",
            )
