"""Fuzzy cluster timelines of therapy and monitoring.

Beside the verbs of every analysis, `timeline` follows one stay through a model's clusters,
`handover` tells one hour of it, and `rename` gives a cluster a researcher's name.
"""

from ..interface import Analysis
from . import elsewhere, evaluation, fitting, prediction
from .clustering import Clustering
from .evaluation import Details
from .findings import Finding, Handover, handover
from .fuzzy import FuzzySets
from .given_names import LONGEST_GIVEN_NAME, rename, with_saved_work
from .kinds import NO_CLUSTER, Kind
from .marks import spoken
from .model import Model
from .overview import SetOverview
from .parameters import ANY_DRUG
from .prediction import Ribbon
from .settings import Settings
from .stay import Move, Shift, Timeline, timeline
from .tables import PaperTable

ANALYSIS = Analysis(
    "timelines",
    "A timeline",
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
    shareable=elsewhere.shareable,
    own=lambda model: model.monitoring.own,
    with_saved_work=with_saved_work,
)
lacks, fit, predict, evaluate = ANALYSIS.lacks, ANALYSIS.fit, ANALYSIS.predict, ANALYSIS.evaluate

__all__ = [
    "ANALYSIS",
    "ANY_DRUG",
    "LONGEST_GIVEN_NAME",
    "NO_CLUSTER",
    "Clustering",
    "Details",
    "Finding",
    "FuzzySets",
    "Handover",
    "Kind",
    "Model",
    "Move",
    "PaperTable",
    "Ribbon",
    "SetOverview",
    "Settings",
    "Shift",
    "Timeline",
    "evaluate",
    "fit",
    "handover",
    "lacks",
    "predict",
    "rename",
    "spoken",
    "timeline",
]
