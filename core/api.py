"""The five verbs of the Python API, which the command line shares."""

import logging
import math
from pathlib import Path
from typing import Any

import pandas as pd

from .analyses.interface import Evaluation
from .analyses.registry import analysis_named, analysis_of, changed_settings
from .errors import AtlasError
from .records import Cohort, Dataset
from .report import ImportReport
from .scores.table import score_table
from .sources.cleaning import LONGEST_STAY_DAYS
from .sources.options import ReadOptions
from .sources.reading import read


def load(
    path: str | Path | None = None,
    *,
    cohort: str | None = None,
    report: ImportReport | None = None,
    **options: Any,
) -> Dataset:
    """Read a file, folder or archive, or open the stored `cohort`.

    `options` are the fields of `ReadOptions`. What was left out goes into `report` if one is
    given, and otherwise to the log.
    """
    if path is None and cohort is not None:
        from .store.workspace import Workspace

        return Workspace().cohorts.load(cohort)
    if path is None or cohort is not None:
        raise AtlasError("Give either a path or the name of a stored cohort.")
    options |= {name: Path(options[name]) for name in ("labels", "mapping") if options.get(name)}
    account = report or ImportReport()
    data = read(Path(path), ReadOptions(**options), account)
    if report is None and (account.left_out or account.notes):
        logging.getLogger("sepsis_atlas").warning(account.describe(examples=0))
    return data


def score(data: Dataset, convention: str = "bedside") -> pd.DataFrame:
    """One row for each hour of each stay, with every score."""
    if not isinstance(data, Cohort):
        raise AtlasError("A table of samples has no hours to score. Import it with its labels.")
    return score_table(data, convention)


def fit(analysis: str, data: Dataset, **settings: Any) -> Any:
    """A model, for `predict`. Its `training` says what it rests on."""
    package = analysis_named(analysis)
    return package.fit(data, changed_settings(package.Settings(), settings))


def predict(model: Any, data: Dataset, hour: float | None = None) -> pd.DataFrame:
    """Every hour from what was known then, or one row a stay at `hour` after admission."""
    package = analysis_of(model)
    if hour is not None and not (math.isfinite(hour) and hour >= 0):
        raise AtlasError(f"The hour counts from admission, so it is 0 or more, not {hour}.")
    if not isinstance(data, Cohort):
        if package is not analysis_named("family"):
            raise AtlasError("Only digital families can place a table of samples.")
        return package.predict(model, data)
    if hour is None:
        return package.predict(model, data)
    return package.predict(model, data.known_after(min(hour, 24 * LONGEST_STAY_DAYS)), True)


def evaluate(analysis: str, data: Dataset, **settings: Any) -> Evaluation:
    """Figures on patients kept out of fitting, each beside a naive baseline."""
    package = analysis_named(analysis)
    return package.evaluate(data, changed_settings(package.Settings(), settings))
