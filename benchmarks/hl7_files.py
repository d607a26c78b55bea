"""HL7 v2 as a file: the MIMIC-IV demo written out and read back, and the time a message takes."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from core.scores.table import score_table
from core.sources.hl7.framing import split
from core.sources.hl7.translation import translate
from core.sources.reading import read
from tests.hl7_writer import messages_of

from .harness import Measurement, data_folder, seconds

_SCORES = ["sofa", "sofa2", "sirs", "qsofa", "news2", "sepsis3"]


def measure() -> Iterator[Measurement]:
    messages = split((data_folder() / "hl7/simulated-hospital.hl7").read_bytes())
    took = seconds(lambda: list(map(translate, messages)), 3, clock=time.process_time)
    given = f"Simulated Hospital, {len(messages):,} messages"
    yield Measurement("Translating a message", "Python", given, 1e3 * took / len(messages), "ms", 2)


def accuracy() -> Iterator[Measurement]:
    mimic = read(data_folder() / "mimic-iv-demo")
    messages = messages_of(mimic)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mimic.hl7")
        path.write_bytes(b"".join(messages))
        found = score_table(read(path))
    both = score_table(mimic).merge(found, "outer", ["stay_id", "time"], suffixes=("", " read"))
    given = f"MIMIC-IV demo: {len(messages):,} messages, {len(both):,} hours"
    for score in _SCORES:
        name = f"Hours whose {score} equals the database's"
        yield Measurement(name, "Python", given, _agreement(both, score), "%", at_least=100)


def _agreement(both: pd.DataFrame, score: str) -> float:
    ours, theirs = (both[name].astype("float64").fillna(-1) for name in (score, f"{score} read"))
    return 100 * float((ours == theirs).mean())
