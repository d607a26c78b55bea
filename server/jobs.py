"""A page's long work, as jobs of the server: starting, rejoining, watching and cancelling."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from dash import Input, Output, State
from flask import Response, jsonify

from core.analyses.evidence import DetailsT
from core.analyses.interface import Analysis, ModelT, SettingsT
from core.errors import AtlasError
from core.models import Adoption, Source, Task, Work, adopted_settings, fit_task
from core.models.job_list import DIED, Job
from core.models.tasks import key_of
from core.models.workers import jobs_of
from core.progress import Progress, quiet

from . import data
from .failures import explain
from .registry import Function, callback, route
from .visit import VISIT, Visit

_JUST_NOW_SECONDS = 10
"""A job may end between the drawing of a page and its widget's first look."""

News = dict[str, object]
"""What assets/jobs.js is told: a job's `id` and progress, then its `failure` or `value`."""


class Widget(Protocol):
    """`components.job.JobWidget`."""

    name: str
    cohort: list[State]
    started: Input
    cancel: Input


def task_job(widget: Widget, *values: Any, role: str) -> Callable[[Function], Function]:
    """Run the `Work` that the function names, from these inputs and states, when asked to.

    The function runs in the server, so it must be quick. The widget joins a job that is doing that
    work, whoever started it, when it is drawn and whenever an input changes.

    Examples
    --------
    >>> @task_job(FIT, COHORT, role="clinician")
    ... def fit(cohort: str) -> Work:
    ...     return fit_task(data.workspace(), ANALYSIS, cohort)
    """

    def declare(name_work: Function) -> Function:
        _declare(widget, role, values, name_work, shared=True)
        return name_work

    return declare


def job(widget: Widget, *states: State, role: str) -> Callable[[Function], Function]:
    """Run `action(progress, *states)` as a job that only the person who starts it can see.

    It is for work that leaves no cached result. `server.data` works there, as that person. What it
    returns, which must be JSON, arrives at `widget.done`.
    """

    def declare(action: Function) -> Function:
        def name_work(cohort: list[str], *values: object) -> Work:
            sources = [Source.of(data.workspace(), name) for name in cohort]
            return _Action(action, values, replace(VISIT.get(), wards=None), sources)

        _declare(widget, role, [widget.cohort, *states], name_work, shared=False)
        return action

    return declare


def adoption(
    analysis: Analysis[SettingsT, ModelT, DetailsT], cohort: str, settings: SettingsT
) -> Work:
    """A fit after which its settings are the cohort's. Changing them takes a researcher."""
    workspace, visit = data.workspace(), VISIT.get()
    fit = fit_task(workspace, analysis, cohort, settings)
    if settings == adopted_settings(workspace, analysis, cohort):
        return fit
    data.require("researcher")
    return Adoption(fit, visit.identity, visit.address)


@route("/jobs/<id>", role="clinician", methods=["POST"])
def watch(id: str) -> Response:
    """Not a callback, so that polling holds up no other."""
    return jsonify(_news(_visible(id)))


@dataclass(frozen=True)
class _Action:
    action: Callable[..., object]
    values: tuple[object, ...]
    visit: Visit
    sources: Sequence[Source]
    """The page's cohort, which may be replaced while the job waits."""

    @property
    def keys(self) -> Sequence[str]:
        return (key_of(self.action, self.values, self.visit.identity),)

    def is_settled(self) -> bool:
        return False

    def run(self, progress: Progress = quiet) -> object:
        VISIT.set(self.visit)
        for source in self.sources:
            source.require()
        return self.action(progress, *self.values)


def _declare(
    widget: Widget, role: str, values: Sequence[Any], name_work: Callable[..., Work], shared: bool
) -> None:
    def place_of(cohort: list[str]) -> str:
        return key_of(widget.name, cohort, _person())

    def start(_started: int, cohort: list[str], given: list[object]) -> News:
        try:
            work = name_work(*given)
            if work.is_settled():
                work.run()
                return {"ended": time.time()}
            jobs, owner = jobs_of(data.workspace()), None if shared else _person()
            found = jobs.start(work, role, owner, {place_of(cohort): _person()})
        except Exception as error:
            return {"ended": time.time(), "failure": explain(error)}
        data.record(f"asked for the job {widget.name}", cohort[0] if cohort else None)
        return _news(found)

    def look(_drawn: str, cohort: list[str], given: list[object]) -> News:
        began = time.time()
        try:
            work = name_work(*given) if shared else None
        except AtlasError:  # such as a form that is half filled in
            work = None
        # A live patient's page has a widget too, and someone limited to wards has no jobs.
        for found in jobs_of(data.workspace()).all() if data.may_see_cohorts() else ():
            same = work and not found.ended and work.keys[0] in found.keys
            if same or (place_of(cohort) in found.followers and not _is_old_success(found)):
                return _news(found)
        return {"failure": work.refusal() if isinstance(work, Task) else None, "asked": began}

    def cancel(_clicks: int, watched: News | None, *cohort: str) -> str:
        if found := _visible(str((watched or {}).get("id"))):
            data.require(found.role)
            jobs_of(data.workspace()).cancel(found.id)
            data.record(f"cancelled the job {widget.name}", cohort[0] if cohort else None)
        return "Cancelling"

    name = widget.name
    drawn, asked = Input(f"{name}-running", "id"), _as_states(list(values))
    callback(
        output=Output(f"{name}-looked", "data"),
        inputs=[drawn, widget.cohort, list(values) if shared else []],
        role=role,
    )(look)
    callback(
        output=Output(f"{name}-begun", "data"),
        inputs=[widget.started, widget.cohort, asked],
        role=role,
        prevent_initial_call=True,
    )(start)
    callback(
        Output(f"{name}-step", "children"),
        widget.cancel,
        State(f"{name}-watched", "data"),
        *widget.cohort,
        role=role,
        prevent_initial_call=True,
    )(cancel)


def _as_states(values: Any) -> Any:
    """Of any grouping that Dash takes."""
    if isinstance(values, dict):
        return {name: _as_states(value) for name, value in values.items()}
    if isinstance(values, list | tuple):
        return [_as_states(value) for value in values]
    return State(values.component_id, values.component_property, values.allow_optional)


def _person() -> str:
    return key_of(data.identity())


def _visible(id: str) -> Job | None:
    found = jobs_of(data.workspace()).get(id)
    return found if found and found.owner in (None, _person()) else None


def _is_old_success(found: Job) -> bool:
    """Its result is there to be seen, and announcing it would lead the page elsewhere."""
    return bool(found.ended and not found.failure and found.ended < time.time() - _JUST_NOW_SECONDS)


def _news(found: Job | None) -> News:
    if found is None:
        return {"ended": time.time(), "failure": DIED}
    if found.ended:
        jobs_of(data.workspace()).unfollow(found.id, _person())
        return {"ended": found.ended, "failure": found.failure, "value": found.value}
    step = "Cancelling" if found.cancelling else found.step
    return {"id": found.id, "share": found.share, "step": step}
