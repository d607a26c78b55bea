"""Which models serve a ward: a cohort and its settings, fixed at the moment of choosing."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property

import orjson

from ..analyses.interface import FittedModel
from ..analyses.registry import ANALYSES, analysis_named
from ..errors import AtlasError
from ..records import ADMISSION, Cohort, Stays
from ..store.saved import Saved
from ..store.workspace import Workspace
from .fitting import adopted_settings, fit_task, stored_settings
from .sharing import Export, export_task, keep
from .tasks import Source, Task

SIMULATED_COHORT = "simulated"
SETUPS, FITTED = "ward/setup", "ward/fitted"
"""The kinds under which each ward's choices, and the ids of its finished models, are saved."""


@dataclass(frozen=True)
class Serving:
    cohort: str | None
    """None for the simulator's standard cohort, when the workspace does not hold it."""
    fingerprint: str
    settings: dict[str, dict[str, object]] = field(default_factory=dict)
    """For each analysis, where they differ from its defaults."""
    left_out: list[str] = field(default_factory=list)
    """The patients that are replayed."""
    frozen: bool = False
    """It is a fed ward's. Its settings are spelled out, and its models are kept as files."""

    @cached_property
    def key(self) -> str:
        """A fed ward's files are stored under it, so a new field needs a migration."""
        text = orjson.dumps(asdict(self), option=orjson.OPT_SORT_KEYS)
        return hashlib.sha256(text).hexdigest()[:32]

    def source(self, workspace: Workspace) -> Source:
        """What its models are fitted on."""
        if self.cohort is None:
            return _Simulator(workspace, SIMULATED_COHORT, self.fingerprint)
        if self.left_out:
            return _NotReplayed(workspace, self.cohort, self.fingerprint, tuple(self.left_out))
        return Source(workspace, self.cohort, self.fingerprint)

    def fit(self, workspace: Workspace, name: str) -> Task[FittedModel] | Export[FittedModel]:
        """With nobody left out, it is the very model that the cohort's pages use."""
        analysis = analysis_named(name)
        settings = analysis.Settings.from_json(self.settings.get(name, {}))
        source = self.source(workspace)
        if self.frozen:
            return export_task(workspace, analysis, source, settings, evaluated=False)
        # The starter may have seen the patients that are replayed.
        return fit_task(workspace, analysis, source, settings, saved_work=False, own=True)


def require_admission(subject: str, anchor: str) -> None:
    if anchor != ADMISSION:
        raise AtlasError(
            f"{subject} counts its hours from {anchor}, and a ward counts them from admission. "
            "Choose one with no anchor."
        )


def serving_of(
    workspace: Workspace, cohort: str, left_out: Collection[str] = (), frozen: bool = False
) -> Serving:
    # Only a frozen choice needs every default spelled out, which means importing every analysis.
    settings = {
        name: adopted_settings(workspace, analysis_named(name), cohort).as_json()
        if frozen
        else stored_settings(workspace, name, cohort)
        for name in ANALYSES
    }
    fingerprint = workspace.cohorts.manifest(cohort).fingerprint
    return Serving(cohort, fingerprint, settings, sorted(left_out), frozen)


def note_fitted(saved: Saved, serving: Serving, analysis: str, id: str) -> None:
    saved.put(FITTED, f"{serving.key} {analysis}", (serving.key, analysis, id))


def keep_models_of(workspace: Workspace, cohort: str) -> None:
    """Before a cohort is deleted or replaced, make the files that its wards still wait for."""
    saved = workspace.saved
    chosen = (setup["serving"] for setup in saved.all(SETUPS).values())
    for serving in (Serving(**one) for one in chosen if one and one["cohort"] == cohort):
        done = {name for key, name, _ in saved.all(FITTED).values() if key == serving.key}
        for name in ANALYSES.keys() - done:
            with suppress(AtlasError):  # the cohort cannot give this one
                id = keep(workspace, serving.fit(workspace, name).run())
                note_fitted(saved, serving, name, id)


def standard_simulation() -> Cohort:
    from ..simulation import simulate

    return simulate(2000, seed=0).cohort


class _Simulator(Source):
    def load(self) -> Cohort:
        return standard_simulation()

    def stays(self) -> Stays:
        return self.load()

    def is_gone(self) -> bool:
        return False


@dataclass(frozen=True)
class _NotReplayed(Source):
    left_out: tuple[str, ...]

    def load(self) -> Cohort:
        return self.stays().whole()

    def stays(self) -> Stays:
        whole = super().stays()
        kept = whole.stays.stay_id[~whole.stays.patient_id.isin(self.left_out)]
        if kept.empty:
            raise AtlasError(
                "Every patient of this small cohort is replayed, so none is left to fit on."
            )
        return whole.among(kept)
