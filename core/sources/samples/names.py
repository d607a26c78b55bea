"""What the columns of a sample table may be called, and how ids are matched between files."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from ...concepts.bands import ORGANS
from ...concepts.variables import spelling_key
from ...errors import AtlasError
from ..plain.vocabulary import ROLES

SAMPLE_HEADERS = ("sampleid", "sample", "samples", "samplename", "specimenid", "run", "filename")
PROTEIN_HEADERS = (
    *("protein", "proteins", "proteinid", "proteinids", "proteingroup", "accession", "uniprot"),
    *("uniprotid", "feature", "gene", "genes", "genename", "proteinname", "assay"),
)
YES_NO_LABELS = ("infection", "sepsis", "shock", "hospital_death")
LABEL_RANGES = {
    **{f"sofa_{organ}": (0, 4) for organ in ORGANS},
    **dict.fromkeys(YES_NO_LABELS, (0, 1)),
    "sofa_change": (-24, 24),
    "survival_days": (0, np.inf),
    "followed_days": (0, np.inf),
}
LABEL_NAMES = {spelling_key(name): name for name in (*LABEL_RANGES, "patient_id")} | {
    "septicshock": "shock",
    "individualid": "patient_id",
    "subjectid": "patient_id",
}
_RAW_FILE = re.compile(r"\.(raw|d|dia|mzml|wiff|htrms)$", re.IGNORECASE)
_TIMES = {"time", "date", "hours", "minutes"}


def place_of(header: Sequence[str], wanted: Sequence[str]) -> int | None:
    """The column with the earliest of the wanted names, however it is spelt."""
    keys = [spelling_key(name) for name in header]
    return next((keys.index(key) for key in map(spelling_key, wanted) if key in keys), None)


def is_icu_header(header: Sequence[str]) -> bool:
    """Whether rows are tied to stays or times. A sample alone may carry the date it was taken."""
    roles = {ROLES.get(spelling_key(name.partition("(")[0])) for name in header}
    if place_of(header[:1], SAMPLE_HEADERS) is not None:
        return {"variable", "value"} <= roles or ("stay_id" in roles and bool(roles & _TIMES))
    return "stay_id" in roles or bool(roles & _TIMES)


def run_name(text: str) -> str:
    """`D:\\runs\\S1.raw` gives `S1`."""
    return _RAW_FILE.sub("", PureWindowsPath(text).name) if _RAW_FILE.search(text) else text


def id_keys(ids: Iterable[str]) -> pd.Index:
    """Without what a spreadsheet or an instrument adds to an id: `.0`, a folder, a file ending."""
    return pd.Index([re.sub(r"^(\d+)\.0$", r"\1", run_name(name)) for name in ids], dtype="str")


def refuse_repeats(ids: Sequence[str], places: Sequence[int], file: str, what: str) -> None:
    """`what` is `row` or `column`, and `places` are their numbers."""
    first: dict[str, int] = {}
    for key, name, place in zip(id_keys(ids), ids, places, strict=True):
        if first.setdefault(key, place) != place:
            raise AtlasError(
                f"{file}, {what} {place}: sample {name!r} is also in {what} {first[key]}. "
                "Give each sample one id of its own."
            )


def made_distinct(names: Sequence[str]) -> list[str]:
    """The second `IL6` becomes `IL6 (2)`."""
    counts = pd.Series(names).groupby(list(names)).cumcount() + 1
    return [f"{name} ({n})" if n > 1 else name for name, n in zip(names, counts, strict=True)]
