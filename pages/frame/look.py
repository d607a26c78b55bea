"""What a person is looking at: the one value that a page's layout and callbacks are given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic

from dash import stringify_id

from components.downloads import ComponentId
from components.url import View
from core.analyses.evidence import Evaluation
from core.analyses.interface import Analysis, ModelT, SettingsT
from core.errors import AtlasError
from core.models import Task, evaluation_task, fit_task, found_worse
from core.records import Cohort
from core.scores.hourly import as_known
from server import data


@dataclass(frozen=True, kw_only=True)
class Look:
    """A page extends it with a field for each of its controls, and overrides what it must."""

    view: View
    """The address with which the page was opened."""
    tab: str = ""
    asked_stay: str | None = None
    asked_hour: int | None = None
    causes: Mapping[str, Any] = field(default_factory=dict)
    """What set the callback off, by name or id, with its new value. Empty as the page opens."""

    @property
    def cohort(self) -> str:
        return self.view.cohort

    @property
    def si(self) -> bool:
        return self.view.si

    @cached_property
    def stay_id(self) -> str:
        return self.asked_stay or self.opening_stay()

    @cached_property
    def stay(self) -> Cohort:
        """Reading it is audited. An unknown one raises `AtlasError`."""
        return data.stay(self.cohort, self.stay_id)

    @cached_property
    def hour(self) -> int:
        """Never past `last_hour`."""
        asked = self.opening_hour() if self.asked_hour is None else self.asked_hour
        return min(max(int(asked), 0), self.last_hour())

    @property
    def about(self) -> str:
        """For a figure of this stay at this hour."""
        return f"Stay {self.stay_id}, hour {self.hour}"

    def opening_stay(self) -> str:
        """The stay to show when none is asked for."""
        return str(data.summary(self.cohort).stay_id.iloc[0])

    def opening_hour(self) -> int:
        """The hour to show when none is asked for, and after a change of stay."""
        return self.last_hour()

    def last_hour(self) -> int:
        return len(as_known(self.stay)) - 1

    def require_stay(self) -> None:
        """Raise `AtlasError` if the stay that was asked for is unknown. It needs no model."""
        data.stay(self.cohort, self.stay_id)

    def fired(self, *causes: ComponentId) -> bool:
        """Whether any of these set the callback off: names of controls, or ids of inputs."""
        return any(stringify_id(cause) in self.causes for cause in causes)

    def clicked(self, graph_id: str) -> Mapping[str, Any] | None:
        """The point of that graph whose click set the callback off."""
        click = self.causes.get(graph_id)
        return click["points"][0] if click else None


@dataclass(frozen=True, kw_only=True)
class ModelLook(Look, Generic[SettingsT, ModelT]):
    """A look at one model, which stays the same for as long as the page is open."""

    analysis: Analysis[SettingsT, ModelT, Any]
    settings: SettingsT
    adopted: SettingsT
    """The cohort's settings when the page was opened."""

    @cached_property
    def model(self) -> ModelT:
        if (found := self.fit_task().result()) is None:
            raise AtlasError("This page's model is no longer kept. Reload the page to fit it.")
        return found

    def fit_task(self) -> Task[ModelT]:
        return fit_task(data.workspace(), self.analysis, self.cohort, self.settings)

    def evaluation_task(self) -> Task[Evaluation[Any]]:
        return evaluation_task(data.workspace(), self.analysis, self.cohort, self.settings)

    def found_worse(self) -> str | None:
        """The verdict, if this model has been evaluated and did worse than its baseline."""
        return found_worse(data.workspace(), self.analysis, self.cohort, self.settings)

    def prepared(self) -> Task[Any]:
        """What the page waits for. A further result may take the fit as an argument, and run it."""
        return self.fit_task()

    def quick(self) -> bool:
        """Whether `prepared` takes less time than a job does to start."""
        return False
