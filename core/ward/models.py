"""The models of every ward, each loaded or fitted in the background when first wanted."""

from __future__ import annotations

import subprocess
import threading
import time
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from ..analyses.registry import ANALYSES
from ..errors import AtlasError
from ..faults import log_fault
from ..models import with_saved_work
from ..store.workspace import Workspace
from ..validation import found_worse
from .fitter import start_fit
from .serving import Serving, gone, is_gone, make_model, recall_model

FITTING = "It is still being fitted."
NOT_CHOSEN = "No models serve this ward yet. An admin chooses a cohort under Admin, Wards."
_DIED = "Fitting stopped before it finished, perhaps for lack of memory."
_RETRY_SECONDS = 300
_CHECK_SECONDS = 2


class Models:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._found: dict[tuple[str, str], Any] = {}
        """A model, or the reason for its absence."""
        self._retry_at: dict[tuple[str, str], float] = {}
        self._gone: set[str] = set()
        self._check_at = 0.0
        # Apart, so that one ward's long fit never holds up a model that is on disk already.
        self._loader, self._fitter = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._stopped = threading.Lock(), False

    def ready(self, serving: Serving | None, wanted: Iterable[str]) -> dict[str, Any]:
        """Those that can be used now. The others are set going."""
        if serving is None or self.has_lost(serving):
            return {}
        found = {analysis: self._want(serving, analysis) for analysis in wanted}
        return {name: model for name, model in found.items() if not isinstance(model, str)}

    def for_patient(self, serving: Serving | None, wanted: Iterable[str]) -> dict[str, Any]:
        """As `ready`, with what people have added since, such as the names of clusters."""
        found = self.ready(serving, wanted)
        return {name: with_saved_work(self._workspace, model) for name, model in found.items()}

    def for_tiles(self, serving: Serving | None, wanted: Iterable[str]) -> dict[str, Any]:
        """A tile has no room to say that its estimate did worse than the baseline."""
        found, cohort = self.for_patient(serving, wanted), serving and serving.cohort
        with suppress(AtlasError):  # the cohort has just been deleted
            if "family" in found and cohort and found_worse(self._workspace, "family", cohort):
                del found["family"]
        return found

    def absent(self, serving: Serving | None) -> dict[str, str]:
        if serving is None:
            return dict.fromkeys(ANALYSES, NOT_CHOSEN)
        if self.has_lost(serving):
            return dict.fromkeys(ANALYSES, gone(serving))
        found = {name: self._found.get((serving.key, name), FITTING) for name in ANALYSES}
        return {name: reason for name, reason in found.items() if isinstance(reason, str)}

    def make_now(self, serving: Serving, analysis: str) -> None:
        """In this process, for a model that the first screen must have."""
        self._found[serving.key, analysis] = make_model(self._workspace, serving, analysis)

    def keep_only(self, servings: Collection[Serving]) -> None:
        """Less those whose cohort has been deleted, which is looked into every few seconds."""
        keys = {serving.key for serving in servings}
        if time.monotonic() >= self._check_at:
            self._check_at = time.monotonic() + _CHECK_SECONDS
            self._gone = {one.key for one in servings if is_gone(self._workspace, one)}
        with self._lock:
            for slot in [slot for slot in list(self._found) if slot[0] not in keys - self._gone]:
                del self._found[slot]

    def has_lost(self, serving: Serving) -> bool:
        return serving.key in self._gone

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()
        for pool in (self._loader, self._fitter):
            pool.shutdown(cancel_futures=True)

    def _want(self, serving: Serving, analysis: str) -> Any:
        slot = serving.key, analysis
        with self._lock:
            due = time.monotonic() > self._retry_at.get(slot, float("inf"))
            if (due or slot not in self._found) and not self._stopped:
                self._retry_at.pop(slot, None)
                self._found[slot] = FITTING
                self._loader.submit(self._load, serving, analysis)
            return self._found.get(slot, FITTING)

    def _load(self, serving: Serving, analysis: str, refusal: str | None = None) -> None:
        """`refusal` is what to say if there is still no model after a fit."""
        try:
            found = recall_model(self._workspace, serving, analysis)
        except Exception as error:
            found, refusal = None, log_fault("loading a ward's model", error)
        slot = serving.key, analysis
        with self._lock:
            if found is not None:
                self._found[slot] = found
            elif refusal:
                self._found[slot], self._retry_at[slot] = refusal, time.monotonic() + _RETRY_SECONDS
            elif not self._stopped:
                self._fitter.submit(self._fit, serving, analysis)

    def _fit(self, serving: Serving, analysis: str) -> None:
        try:
            with self._lock:
                if self._stopped or (serving.key, analysis) not in self._found:
                    return
                process = self._process = start_fit(self._workspace, serving, analysis)
            with process:
                assert process.stdout is not None
                refusal = process.stdout.read().decode() or _DIED
        except Exception as error:
            refusal = log_fault("starting a fit", error)
        self._load(serving, analysis, refusal)
