"""How far a model can be trusted on a cohort: as it is, recalibrated, or fitted there in folds."""

from .external import Details, validate
from .folds import Recalibration, cross_validated, recalibrate
from .overlap import Origin
from .report import report_html, write_report
from .stored import (
    Standing,
    cross_validation_task,
    every_evaluation,
    origin_in,
    recalibration_task,
    standing_of_all,
    validation_task,
)

__all__ = [
    "Details",
    "Origin",
    "Recalibration",
    "Standing",
    "cross_validated",
    "cross_validation_task",
    "every_evaluation",
    "origin_in",
    "recalibrate",
    "recalibration_task",
    "report_html",
    "standing_of_all",
    "validate",
    "validation_task",
    "write_report",
]
