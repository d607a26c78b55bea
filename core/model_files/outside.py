"""Model files that come from, or go to, someone else."""

import os
from pathlib import Path

import pandas as pd

from ..analyses.interface import FittedModel
from ..analyses.registry import analysis_of
from ..errors import AtlasError, MissingDataError
from ..records import SampleTable
from ..scratch import scratch
from .archive import MOST_BYTES, ModelFileError, damaged, is_model_file, pack, unpack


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
    if path.is_dir():
        raise ModelFileError(
            f"{path} is a folder. If it is a model that was unzipped, zip it again."
        )
    try:
        with path.open("rb") as file:
            return checked(file.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise ModelFileError(f"{path} cannot be read: {error.strerror}.") from None


def write_model(model: FittedModel, path: Path) -> None:
    """Only an earlier model file is replaced, and only by a whole one."""
    content, target = pack(model), path.resolve()
    try:
        if target.exists() and not (
            target.is_file() and (target.stat().st_size == 0 or is_model_file(target))
        ):
            raise AtlasError(f"{path} exists and is not a model file. Choose another name.")
        with scratch(target.parent) as folder:
            with (draft := folder / "draft.zip").open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise AtlasError(f"{path} cannot be written: {error.strerror}.") from None
