"""Which variables the feed has ever carried, and so which checks can run."""

from collections.abc import Collection
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from ..scores.checks import cannot_run
from ..store.saved import Saved

_KIND, _NAME = "ward/feed", "variables"


class Carried:
    """It is stored, because the last patient who had an antibiotic may have left."""

    def __init__(self, saved: Saved) -> None:
        self._saved = saved
        self.variables = frozenset[str](saved.get(_KIND, _NAME, ()))

    def note(self, variables: Collection[str]) -> bool:
        """Whether a check can now run that could not."""
        if self.variables.issuperset(variables):
            return False
        unable = cannot_run(self.variables)
        self.variables = self.variables.union(variables, self._saved.get(_KIND, _NAME, ()))
        with suppress(DBAPIError):  # a full disk must not stop the screen
            self._saved.put(_KIND, _NAME, sorted(self.variables))
        return cannot_run(self.variables) != unable
