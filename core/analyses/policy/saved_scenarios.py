"""Named scenarios, kept for everyone who uses the workspace."""

from dataclasses import dataclass
from typing import ClassVar

from ...documents import Documents
from ...errors import AtlasError
from .scenario import Scenario

MOST_SCENARIOS = 500
_KIND = "policy/scenario"


@dataclass(frozen=True)
class SavedScenarios:
    """The paper's scenario and those that users saved. A refusal raises `AtlasError`.

    Parameters
    ----------
    saved
        A workspace's `saved`.

    Examples
    --------
    >>> SavedScenarios(workspace.saved).save("Short-sighted", Scenario(discount=0.8))
    """

    PAPER: ClassVar[str] = "The paper's values"

    saved: Documents

    def names(self) -> list[str]:
        return [self.PAPER, *self.saved.names(_KIND)]

    def load(self, name: str) -> Scenario:
        document = {} if name == self.PAPER else self.saved.get(_KIND, name)
        if document is None:
            raise AtlasError(f"No scenario is named {name!r}. It may have been deleted.")
        return Scenario.read(document)

    def save(self, name: str, scenario: Scenario) -> None:
        """Never replaces another scenario, which may be a colleague's."""
        names = self.names()
        if name in names and self.load(name) != scenario:
            raise AtlasError(f"{name!r} already names another scenario. Choose a new name.")
        if name not in names:
            if len(names) > MOST_SCENARIOS:
                raise AtlasError(f"{MOST_SCENARIOS} scenarios are saved already. Delete one first.")
            self.saved.put(_KIND, name, scenario.document())

    def delete(self, name: str) -> None:
        if name == self.PAPER:
            raise AtlasError(f"{self.PAPER} cannot be deleted.")
        self.saved.delete(_KIND, name)
