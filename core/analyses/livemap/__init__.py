"""The live map: each patient's distance from patients at SOFA 1, and what drives it.

Beside the verbs of `ANALYSIS`, it places a whole cohort for drawing, compares two groups, searches
for features, and sets drug levels against their targets.
"""

from ..interface import Analysis
from . import evaluation, fitting
from .comparison.design import Design, group_criteria
from .comparison.drugs import Drugs, drugs_in
from .comparison.exits import Exits
from .comparison.own_courses import Course
from .comparison.study import Comparison, compare
from .comparison.targets import DrugTarget
from .evaluation import Details
from .features import SECTOR, SYSTEMS, feature
from .model import Model, inputs
from .monitoring import monitored_drugs, target_places, target_rule
from .positions import Positions, place_cohort
from .prediction import explain, notes, place
from .search.candidates import Candidates, patient_days
from .search.protocol import SearchResult, search_features
from .search.settings import SearchSettings
from .search.timing import expected_seconds
from .settings import Settings

ANALYSIS: Analysis[Settings, Model, Details] = Analysis(
    "livemap",
    "The live map",
    settings=Settings,
    model=Model,
    lacks=fitting.lacks,
    limit=lambda _settings: fitting.LIMIT,
    evaluation_limit=evaluation.LIMIT,
    fit=fitting.fit,
    predict=place,
    evaluate=evaluation.evaluate,
    inputs=inputs,
    claims=evaluation.claims,
    recalibrate=fitting.recalibrate,
    notes=notes,
    own=lambda model: model.own,
)
lacks, fit, predict, evaluate = ANALYSIS.lacks, ANALYSIS.fit, ANALYSIS.predict, ANALYSIS.evaluate

__all__ = [
    "ANALYSIS",
    "SECTOR",
    "SYSTEMS",
    "Candidates",
    "Comparison",
    "Course",
    "Design",
    "Details",
    "DrugTarget",
    "Drugs",
    "Exits",
    "Model",
    "Positions",
    "SearchResult",
    "SearchSettings",
    "Settings",
    "compare",
    "drugs_in",
    "evaluate",
    "expected_seconds",
    "explain",
    "feature",
    "fit",
    "group_criteria",
    "lacks",
    "monitored_drugs",
    "patient_days",
    "place",
    "place_cohort",
    "predict",
    "search_features",
    "target_places",
    "target_rule",
]
