"""The live map and the warning that ship with the product, fitted on open ICU data."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, cast

from ..analyses.evidence import DetailsT
from ..analyses.interface import Analysis, FittedModel, ModelT, SettingsT
from ..analyses.settings import BaseSettings
from ..errors import AtlasError, MissingDataError
from ..model_files import unpack
from ..progress import Progress
from ..records import Records

STARTER = "starter"
STARTERS = ("livemap", "warning")
FOLDER = Path(__file__).parent
_STANDS_IN = "It is the starter, as the cohort has too few patients or events to fit its own."


@cache
def starter_model(analysis: str) -> FittedModel:
    if analysis not in STARTERS:
        raise AtlasError(f"Only {' and '.join(STARTERS)} have a starter model, not {analysis}.")
    return unpack((FOLDER / f"{analysis}.zip").read_bytes(), "The starter model")


def fit_or_starter(
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    data: Records,
    settings: SettingsT,
    progress: Progress,
) -> ModelT:
    """The data's own model or, if they are too few for one, the starter under these settings."""
    if analysis.name not in STARTERS or analysis.lacks(data) or not _can_serve(settings):
        return analysis.fit(data, settings, progress)
    try:
        model = analysis.fit(data, settings, progress)
        # A warning that saw few events misses the sickest. That harms no simulated patient.
        if data.simulated or not getattr(model, "scarce_events", ()):
            return model
    except MissingDataError:
        pass
    starter: Any = starter_model(analysis.name)
    # What a starter reads is the same whatever the hours count from.
    rule = f"{_STANDS_IN} {starter.training.rule}"
    training = replace(starter.training, rule=rule, anchor=data.anchor)
    return cast(ModelT, replace(starter, settings=settings, training=training))


def stands_in(model: FittedModel) -> bool:
    """Whether it is the starter, given in place of a cohort's own model."""
    return model.training.rule.startswith(_STANDS_IN)


def _can_serve(settings: BaseSettings) -> bool:
    """A map of other features, or from other patients, is not the one that was asked for."""
    asked, usual = settings.as_json(), type(settings)().as_json()
    same_features = all(asked.get(one) == usual.get(one) for one in ("features", "own_features"))
    return same_features and asked.get("reference") != "subpopulation"
