"""Digital families (Scott et al., 2024): the patients most like this one, and how they fared.

Examples
--------
>>> model = fit(cohort, Settings(horizon="hospital"))
>>> predict(model, new_stays, last_only=True).mortality
>>> find_family(model, new_stays.select(["A"]), hour=24).members()
"""

from ..interface import Analysis
from . import cells, elsewhere, evaluation, fitting, notes, prediction
from .evaluation import Details
from .family import Family, find_family, one_sample
from .fitting import add_patients
from .groups import Group, shock_split, subphenotype_groups, timing_groups
from .maps import Mapped, map_database, map_newcomers
from .model import Model
from .outcomes import choose_horizon
from .panels import Panel
from .settings import HORIZON_WORDS, Settings

ANALYSIS = Analysis(
    "family",
    "A digital family",
    settings=Settings,
    model=Model,
    lacks=fitting.lacks,
    limit=lambda _settings: fitting.LIMIT,
    fit=fitting.fit,
    predict=prediction.predict,
    evaluate=evaluation.evaluate,
    inputs=elsewhere.inputs,
    claims=elsewhere.claims,
    recalibrate=elsewhere.recalibrate,
    shareable=cells.shareable,
    notes=notes.prediction_notes,
    own=lambda model: model.own,
    reads_samples=True,
)
lacks, fit, predict, evaluate = ANALYSIS.lacks, ANALYSIS.fit, ANALYSIS.predict, ANALYSIS.evaluate

__all__ = [
    "ANALYSIS",
    "HORIZON_WORDS",
    "Details",
    "Family",
    "Group",
    "Mapped",
    "Model",
    "Panel",
    "Settings",
    "add_patients",
    "choose_horizon",
    "evaluate",
    "find_family",
    "fit",
    "lacks",
    "map_database",
    "map_newcomers",
    "one_sample",
    "predict",
    "shock_split",
    "subphenotype_groups",
    "timing_groups",
]
