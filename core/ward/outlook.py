"""What the slower models add to a bed: its recent timelines and its digital family."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from ..analyses.interface import FittedModel
from ..analyses.registry import analysis_named
from ..records import Cohort

ANALYSES_ON_TILES = ("timelines", "family")
RIBBON_HOURS = 48


@dataclass(frozen=True)
class Ribbon:
    kind: str
    """Either "monitoring" or "therapy"."""
    clusters: tuple[float, ...]
    """One an hour, oldest first."""
    name: str
    """Of the present cluster."""


@dataclass(frozen=True)
class Outlook:
    ribbons: tuple[Ribbon, ...] = ()
    family: Mapping[str, Any] | None = None
    """The family analysis's row for the present hour."""


def read_outlooks(cohort: Cohort, models: Mapping[str, FittedModel]) -> dict[str, Outlook]:
    ribbons = _ribbons(cohort, models["timelines"]) if "timelines" in models else {}
    families: dict[str, Any] = {}
    if "family" in models:
        rows = analysis_named("family").predict(models["family"], cohort, last_only=True)
        families = {row["stay_id"]: row for row in rows.to_dict("records")}
    return {s: Outlook(ribbons.get(s, ()), families.get(s)) for s in cohort.stays.stay_id}


def _ribbons(cohort: Cohort, model: FittedModel) -> dict[Hashable, tuple[Ribbon, ...]]:
    rows = analysis_named("timelines").predict(model, cohort)
    kinds = {
        kind: (rows[f"{kind}_cluster"].to_numpy(float), rows[f"{kind}_name"].to_numpy())
        for kind in ("monitoring", "therapy")
    }
    return {
        stay_id: tuple(
            Ribbon(kind, tuple(clusters[at[-RIBBON_HOURS:]].tolist()), names[at[-1]])
            for kind, (clusters, names) in kinds.items()
            if isinstance(names[at[-1]], str)
        )
        for stay_id, at in rows.groupby("stay_id").indices.items()
    }
