"""The sample that stands for a large cohort, and the words that say so."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import MissingDataError
from ..features.batches import Limit, in_batches, part_with, turns
from ..records import Cohort, Records, Stays
from ..wording import listed

SAMPLED = "It rests on a random sample of"
"""Opens the sentence by which a model's `training`, in a file too, is known to be of a sample."""
NOT_DRAWN = "Not in the random sample"
FEWEST_WITH_EACH = 100
"""Patients with a drug or a feature that the settings name. Chance alone might draw none."""

Named = Mapping[str, Callable[[Cohort], np.ndarray]]
"""By what it is called, the stays that have something."""


@dataclass(frozen=True, eq=False)
class Drawn:
    data: Records
    note: str = ""
    """Empty where these are all the data."""

    def before(self, words: str) -> str:
        return f"{self.note} {words}".strip()

    def after(self, words: str) -> str:
        return f"{words} {self.note}".strip()

    @contextmanager
    def in_refusals(self) -> Iterator[None]:
        """What a sample has too little of, the whole may not lack."""
        try:
            yield
        except MissingDataError as error:
            if not self.note:
                raise
            raise MissingDataError(self.after(str(error))) from error


def draw(data: Records, limit: Limit, seed: int) -> Drawn:
    """Stored stays are left on disk."""
    return _drawn(data, limit.drawn(data, seed)) if isinstance(data, Stays) else Drawn(data)


def load(data: Records, limit: Limit, seed: int, named: Named | None = None) -> Drawn:
    """In memory, with enough of the patients who have each thing that is `named`."""
    found = draw(data, limit, seed)
    if not isinstance(data, Stays) or not isinstance(found.data, Stays):
        return found
    some = found.data.whole()
    rare = {
        name: has
        for name, has in (named or {}).items()
        if found.note and some.stays.patient_id[has(some)].nunique() < FEWEST_WITH_EACH
    }
    if not rare:
        return Drawn(some, found.note)
    del some, found  # before the next is read
    having = in_batches(data, lambda batch: pd.DataFrame({n: rare[n](batch) for n in rare}))
    turn = turns(data, seed)
    firsts = [np.unique(turn[has])[:FEWEST_WITH_EACH] for has in having.to_numpy().T]
    found = _drawn(data, limit.drawn(data, seed, np.isin(turn, np.concatenate(firsts))))
    assert isinstance(found.data, Stays)
    names = listed(list(having.columns[having.any()]), "or")
    enriched = f" Up to {FEWEST_WITH_EACH} each with {names} came first, and so are overcounted."
    return Drawn(found.data.whole(), found.note + enriched * bool(names and found.note))


def _drawn(cohort: Stays, chosen: np.ndarray) -> Drawn:
    patients = cohort.stays.patient_id
    note = f"{SAMPLED} {patients[chosen].nunique():,} of {patients.nunique():,} patients."
    return Drawn(part_with(cohort, chosen), "" if chosen.all() else note)
