"""The early warning: the risk of death, a new vasopressor or intubation within 12 h.

Beside the verbs of every analysis, `marks` says which beds are marked, with a model or without,
and `explain` gives the values that raise a risk.
"""

from ..interface import Analysis
from . import evaluation, fitting, prediction
from .evaluation import RULES, Details
from .events import EVENTS
from .marking import MARKING_CHECKS, Marks, marks
from .model import Model, inputs
from .reasons import Explanation, Reason, explain
from .settings import EPISODE_HOURS, HORIZON_HOURS, Settings

ANALYSIS = Analysis(
    "warning",
    "The warning",
    settings=Settings,
    model=Model,
    lacks=fitting.lacks,
    limit=lambda _settings: fitting.LIMIT,
    fit=fitting.fit,
    predict=prediction.predict,
    evaluate=evaluation.evaluate,
    inputs=inputs,
    claims=evaluation.claims,
    recalibrate=fitting.recalibrate,
    notes=prediction.notes,
    claims_each_hour=True,
    reads_recorded=True,
)
lacks, fit, predict, evaluate = ANALYSIS.lacks, ANALYSIS.fit, ANALYSIS.predict, ANALYSIS.evaluate

__all__ = [
    "ANALYSIS",
    "EPISODE_HOURS",
    "EVENTS",
    "HORIZON_HOURS",
    "MARKING_CHECKS",
    "RULES",
    "Details",
    "Explanation",
    "Marks",
    "Model",
    "Reason",
    "Settings",
    "evaluate",
    "explain",
    "fit",
    "lacks",
    "marks",
    "predict",
]
