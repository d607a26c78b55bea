"""Sepsis Atlas without its pages: from `load` and `score` to `fit`, `predict` and `evaluate`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if __name__ == "core":
    import_module("sepsis_atlas.core.short_name").take_short_name()

from .errors import AtlasError

if TYPE_CHECKING:
    from .api import (
        anchor,
        evaluate,
        export_table,
        filter_cohort,
        fit,
        load,
        load_model,
        predict,
        predict_in_parts,
        quality_report,
        recalibrate,
        save_model,
        score,
        starter_model,
        validate,
    )

__all__ = [
    "AtlasError",
    "anchor",
    "evaluate",
    "export_table",
    "filter_cohort",
    "fit",
    "load",
    "load_model",
    "predict",
    "predict_in_parts",
    "quality_report",
    "recalibrate",
    "save_model",
    "score",
    "starter_model",
    "validate",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command that needs no pandas does not wait for it.
    if name in __all__:
        return getattr(import_module(".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
