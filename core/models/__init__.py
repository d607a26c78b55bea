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
from .tasks import Batch, Source, Task, Work, task

__all__ = [
    "Adoption",
    "Batch",
    "Source",
    "Task",
    "Work",
    "adopt",
    "adopted_settings",
    "evaluation_task",
    "fit_task",
    "found_worse",
    "lacking",
    "stored_settings",
    "task",
    "with_saved_work",
]
