"""A thing to compute from a cohort: computed once, then recalled. So is its refusal."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Concatenate, Generic, ParamSpec, Protocol, TypeVar

import numpy as np

from ..access.roles import RefusedError
from ..errors import AtlasError, MissingDataError
from ..progress import Progress, part_of, quiet
from ..records import Dataset, Records, Stays
from ..store.faults import DamagedError
from ..store.results import code_version
from ..store.workspace import Workspace

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


class CohortGoneError(AtlasError):
    """The data that a task was to read are no longer there."""


@dataclass(frozen=True)
class Source:
    """A stored cohort as it was when a task was made. Two with the same data are equal."""

    workspace: Workspace = field(compare=False)
    name: str = field(compare=False)
    fingerprint: str

    @classmethod
    def of(cls, workspace: Workspace, cohort: str | Source) -> Source:
        if isinstance(cohort, Source):
            return cohort
        return cls(workspace, cohort, workspace.cohorts.manifest(cohort).fingerprint)

    def load(self) -> Dataset:
        """Stays or a table of samples."""
        return self.workspace.cohorts.load(self.name)

    def open(self) -> Records:
        """The same, but the events of stays are left on disk."""
        try:
            return self.stays()
        except MissingDataError:
            return self.load()

    def stays(self) -> Stays:
        """With their events left on disk until some are selected."""
        if self.workspace.cohorts.manifest(self.name).kind != "stays":
            raise MissingDataError("This is a table of samples, and ICU stays are needed.")
        return self.workspace.cohorts.open(self.name)

    def is_gone(self) -> bool:
        cohorts, name = self.workspace.cohorts, self.name
        return name not in cohorts.names() or cohorts.manifest(name).fingerprint != self.fingerprint

    def require(self) -> None:
        if self.is_gone():
            raise CohortGoneError(f"The cohort {self.name!r} was deleted or replaced.")


class Work(Protocol):
    """What a job can run."""

    @property
    def keys(self) -> Sequence[str]:
        """Its own key, then those of the tasks that it runs."""

    def is_settled(self) -> bool:
        """Whether `run` has nothing left to compute, and so ends at once."""

    def run(self, progress: Progress = quiet) -> object: ...


@dataclass(frozen=True)
class _Refusal:
    reason: str
    lacks_data: bool


@dataclass(frozen=True)
class Task(Generic[Result]):
    """Ready (`result`), refused (`refusal`) or neither. Make one with `task` or `fit_task`."""

    source: Source
    function: Callable[..., Result]
    arguments: tuple[object, ...]
    code: str
    """A digest of the code that the result rests on."""

    @cached_property
    def key(self) -> str:
        """It changes with the data, the function, its arguments and the code."""
        return key_of(self.source, self.function, self.arguments, self.code)

    @property
    def keys(self) -> Sequence[str]:
        return (self.key,)

    def result(self) -> Result | None:
        """None unless it is ready. Nothing is computed."""
        found = self._recall()
        return None if found is None or isinstance(found, _Refusal) else self._finished(found)

    def refusal(self) -> str | None:
        """Why these data and arguments give no result, if that has been found out."""
        found = self._recall()
        return found.reason if isinstance(found, _Refusal) else None

    def is_settled(self) -> bool:
        return self._recall() is not None

    def run(self, progress: Progress = quiet) -> Result:
        """Recall the result, or else compute it in this process and keep it.

        Raises
        ------
        AtlasError
            If it is refused, now or from memory, or if the cohort is damaged or gone.
        """
        results, data = self.source.workspace.results, self.source.fingerprint
        found = results.remember(data, self.key, lambda: self._compute(progress))
        if isinstance(found, _Refusal):
            raise (MissingDataError if found.lacks_data else AtlasError)(found.reason)
        return self._finished(found)

    def _recall(self) -> Result | _Refusal | None:
        return self.source.workspace.results.recall(self.source.fingerprint, self.key)

    def _compute(self, progress: Progress) -> Result | _Refusal:
        self.source.require()
        try:
            return self.function(self.source, progress, *self.arguments)
        except AtlasError as error:
            if not _follows_from_the_data(error):
                raise
            return _Refusal(str(error), isinstance(error, MissingDataError))
        finally:
            self.source.require()  # or what was read may have been another cohort of that name

    def _finished(self, found: Result) -> Result:
        return found


@dataclass(frozen=True)
class Batch:
    """Several tasks as one job. A refusal of one does not stop the others."""

    tasks: Sequence[Work]

    @property
    def keys(self) -> Sequence[str]:
        each = [one.keys[0] for one in self.tasks]
        return key_of("batch", each), *each

    def is_settled(self) -> bool:
        return all(one.is_settled() for one in self.tasks)

    def run(self, progress: Progress = quiet) -> None:
        waiting = [one for one in self.tasks if not one.is_settled()]
        for at, one in enumerate(waiting):
            try:
                one.run(part_of(progress, at / len(waiting), (at + 1) / len(waiting)))
            except AtlasError:
                if not one.is_settled():
                    raise


def task(
    workspace: Workspace,
    cohort: str | Source,
    function: Callable[Concatenate[Source, Progress, Arguments], Result],
    *arguments: Arguments.args,
    **by_name: Arguments.kwargs,
) -> Task[Result]:
    """Name any result of a stored cohort. Nothing is computed yet.

    Parameters
    ----------
    function
        Defined at the top level of a module, and called as `function(source, progress,
        *arguments)`. It reads nothing but these, and returns anything picklable but None.
    *arguments
        By position: JSON values, tuples, dataclasses of them, and other tasks, which it may run.

    Examples
    --------
    >>> def _placed(source: Source, progress: Progress, fit: Task[Model]) -> Positions:
    ...     return positions(fit.run(), source.stays(), progress)
    >>> task(workspace, "mimic", _placed, fit_task(workspace, ANALYSIS, "mimic")).run()
    """
    if by_name:
        raise TypeError("A task takes its arguments by position.")
    code = code_version("*", also=Path(inspect.getfile(function)))
    return Task(Source.of(workspace, cohort), function, arguments, code)


def key_of(*parts: object) -> str:
    """The same in every process for equal parts."""
    return hashlib.sha256(repr(_spelled_out(parts)).encode()).hexdigest()[:32]


def _spelled_out(value: object) -> object:
    """`repr` alone would not do: it shortens arrays, hides fields, and gives sets in any order."""
    match value:
        case Task():
            return value.key
        case Enum():
            return repr(value)
        case np.generic():
            return _spelled_out(value.item())
        case float() if value.is_integer():  # a browser sends 1.0 back as 1
            return int(value)
        case None | int() | float() | str():
            return value
        case tuple() | list():
            return [_spelled_out(item) for item in value]
        case set() | frozenset():
            return sorted(repr(_spelled_out(item)) for item in value)
        case dict():
            return _spelled_out(list(value.items()))
    if inspect.isfunction(value) and "<" not in value.__qualname__:
        return value.__module__, value.__qualname__
    if is_dataclass(value):
        own = {one.name: getattr(value, one.name) for one in fields(value) if one.compare}
        return type(value).__qualname__, _spelled_out(own)
    raise TypeError(f"A {type(value).__name__} cannot be part of a task's key.")


def _follows_from_the_data(error: AtlasError) -> bool:
    """The others may pass: a mended file, more space, another person asking."""
    passing = (CohortGoneError, DamagedError, RefusedError, OSError, MemoryError)
    return not isinstance(error, passing) and not isinstance(error.__cause__, passing)
