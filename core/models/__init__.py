"""Fitting, evaluating and any other long computation: done once, here or as a job."""

from .fitting import (
    Adoption,
    adopt,
    adopted_settings,
    evaluation_task,
    fit_task,
    found_worse,
    lacking,
    stored_settings,
    with_saved_work,
)
from .former import (
    evaluated,
    fitted,
    keep_settings,
    kept_settings,
    ready,
    ready_evaluation,
    recalled,
    remembered,
    settings_from,
)
from .tasks import Batch, Source, Task, Work, task

__all__ = [
    "Adoption",
    "Batch",
    "Source",
    "Task",
    "Work",
    "adopt",
    "adopted_settings",
    "evaluated",
    "evaluation_task",
    "fit_task",
    "fitted",
    "found_worse",
    "keep_settings",
    "kept_settings",
    "lacking",
    "ready",
    "ready_evaluation",
    "recalled",
    "remembered",
    "settings_from",
    "stored_settings",
    "task",
    "with_saved_work",
]
