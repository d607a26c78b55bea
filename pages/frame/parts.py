"""What a page hands to the frame, and the pane of a result that the frame hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from dash import html

from components.frame import Child, Content
from components.job import JobWidget
from components.settings_form import Choices
from components.states import empty
from core.models import Work

Result_co = TypeVar("Result_co", covariant=True)


class Recalled(Work, Protocol[Result_co]):
    """A `Task`, or several as one."""

    def result(self) -> Result_co | None: ...


@dataclass(frozen=True, kw_only=True)
class Parts:
    """What a page's layout gives the frame, from the top down."""

    controls: Sequence[Child] = ()
    """Beside the title."""
    settings: Sequence[Child] = ()
    """In the Settings drawer, under an analysis's form."""
    choices: Choices = field(default_factory=dict)
    """For that form."""
    answer: Content = None
    content: Sequence[Child] = ()
    panes: Mapping[str, Sequence[Child]] = field(default_factory=dict)
    """By tab."""
    foot: Sequence[Child] = ()


@dataclass(frozen=True)
class ResultPane:
    """A job until its result is there, and then that result."""

    id: str
    job: JobWidget
    label: str
    waiting: Sequence[str]

    def layout(self, start_now: bool = False, primary: bool = True) -> html.Div:
        """The first of `waiting` is a heading. Without any, the job's button stands alone."""
        offer = self.job.layout(self.label, start_now, primary)
        if self.waiting:
            offer = empty(self.waiting[0], *map(html.P, self.waiting[1:]), offer)
        waiting = html.Div(offer, id=f"{self.id}-waiting", hidden=True)
        return html.Div([waiting, html.Div(id=self.id, className="stack pane")])
