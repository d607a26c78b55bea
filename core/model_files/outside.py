"""Model files that come from, or go to, someone else."""

from pathlib import Path

import pandas as pd

from ..analyses.interface import FittedModel
from ..analyses.registry import analysis_of
from ..errors import AtlasError, MissingDataError
from ..records import SampleTable
from .archive import MOST_BYTES, ModelFileError, damaged, pack, unpack


def checked(content: bytes, name: str) -> FittedModel:
    """Unpacked, and tried on a few simulated stays, so that it fails now and not on a ward."""
    from ..simulation import simulate

    model = unpack(content, name)
    analysis = analysis_of(model)
    try:
        try:
            analysis.predict(model, simulate(10, 0).cohort.known_after(30), last_only=True)
        except MissingDataError:  # as a model of samples answers
            sample = pd.DataFrame(1.0, ["a"], list(analysis.inputs(model)))
            analysis.predict(model, SampleTable(sample, sample[[]]))
    except Exception as error:
        raise damaged(name, f"its parts do not fit together: {error}") from None
    return model


def read_model(path: Path) -> FittedModel:
    try:
        with path.open("rb") as file:
            return checked(file.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise ModelFileError(f"{path} cannot be read: {error.strerror}.") from None


def write_model(model: FittedModel, path: Path) -> None:
    try:
        path.write_bytes(pack(model))
    except OSError as error:
        raise AtlasError(f"{path} cannot be written: {error.strerror}.") from None
