"""The next-SOFA forecast, and the fluid and vasopressor explorer.

Beside the verbs of every analysis, `outlook` forecasts for one patient at one hour, `predict_stay`
for a whole stay, and a `Moment` holds one hour under any doses of the grid.
"""

from ..interface import Analysis
from . import elsewhere, evaluation, fitting, prediction
from .bedside import Outlook, outlook
from .choice import Reason
from .evaluation import Details
from .explorer import DoseEvidence, Surface
from .explorer_report import ExplorerReport
from .fitting import EXPLORER_NEEDS
from .forecast_report import ForecastReport
from .grid import FLUID, VASOPRESSOR, Doses, on_grid
from .model import Model
from .moment import Moment
from .settings import RISE, RULE_SETTINGS, SAFE_MAP, STEP_HOURS, Settings
from .stay import example_hour, example_stay, named_doses, predict_stay

ANALYSIS = Analysis(
    "dosing",
    "The SOFA forecast",
    settings=Settings,
    model=Model,
    lacks=fitting.lacks,
    limit=fitting.limit,
    fit=fitting.fit,
    predict=prediction.predict,
    evaluate=evaluation.evaluate,
    inputs=elsewhere.inputs,
    claims=elsewhere.claims,
    recalibrate=elsewhere.recalibrate,
    shareable=elsewhere.shareable,
    claims_each_hour=True,
)
lacks, fit, predict, evaluate = ANALYSIS.lacks, ANALYSIS.fit, ANALYSIS.predict, ANALYSIS.evaluate

__all__ = [
    "ANALYSIS",
    "EXPLORER_NEEDS",
    "FLUID",
    "RISE",
    "RULE_SETTINGS",
    "SAFE_MAP",
    "STEP_HOURS",
    "VASOPRESSOR",
    "Details",
    "DoseEvidence",
    "Doses",
    "ExplorerReport",
    "ForecastReport",
    "Model",
    "Moment",
    "Outlook",
    "Reason",
    "Settings",
    "Surface",
    "evaluate",
    "example_hour",
    "example_stay",
    "fit",
    "lacks",
    "named_doses",
    "on_grid",
    "outlook",
    "predict",
    "predict_stay",
]
