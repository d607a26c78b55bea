"""The antibiotic policy: a POMDP over ten sepsis states, and classifiers for death and stay.

Examples
--------
>>> model = fit(cohort, Settings(drugs=("vancomycin", "cefepime")))
>>> track = track_stay(model, cohort.select(["A"]))
>>> model.solved(Scenario(discount=0.9)).ranked(track.beliefs[24], suspected=True)
"""

from ..interface import Analysis
from . import elsewhere, evaluation, fitting, prediction
from .beliefs import BELIEF_CAUTION
from .dynamics import Dynamics
from .model import Model
from .offpolicy import Candidate, Estimator, Outcome, PolicyValue
from .policy import CANNOT_RANK, Policy
from .policy_evaluation import PolicyEvidence
from .saved_scenarios import SavedScenarios
from .scenario import Scenario
from .settings import Settings
from .states import DEATH, IN_ICU, LEFT_ALIVE
from .track import StayTrack, track_stay

ANALYSIS = Analysis(
    "policy",
    "The antibiotic policy",
    settings=Settings,
    model=Model,
    lacks=fitting.lacks,
    limit=lambda _settings: fitting.LIMIT,
    named=fitting.named,
    fit=fitting.fit,
    predict=prediction.predict,
    evaluate=evaluation.evaluate,
    inputs=elsewhere.inputs,
    claims=elsewhere.claims,
    recalibrate=elsewhere.recalibrate,
    shareable=elsewhere.shareable,
    notes=lambda model, cohort: [BELIEF_CAUTION],
)
lacks, fit, predict, evaluate = ANALYSIS.lacks, ANALYSIS.fit, ANALYSIS.predict, ANALYSIS.evaluate

__all__ = [
    "ANALYSIS",
    "BELIEF_CAUTION",
    "CANNOT_RANK",
    "DEATH",
    "IN_ICU",
    "LEFT_ALIVE",
    "Candidate",
    "Dynamics",
    "Estimator",
    "Model",
    "Outcome",
    "Policy",
    "PolicyEvidence",
    "PolicyValue",
    "SavedScenarios",
    "Scenario",
    "Settings",
    "StayTrack",
    "evaluate",
    "fit",
    "lacks",
    "predict",
    "track_stay",
]
