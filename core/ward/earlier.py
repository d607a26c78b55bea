"""The FHIR resources and HL7 identifiers to which a later Bundle or message may only refer."""

import hashlib
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any

from ..access.roles import ward_key
from ..store.journal import Step
from ..store.saved import Saved

_KIND = "feed/fhir"


class EarlierResources:
    """Of one request. A ward's token cannot change what another sender's references mean."""

    def __init__(self, saved: Saved, ward: str | None) -> None:
        self._stored = cache(lambda reference: saved.get(_KIND, _digest(reference)))
        self._saved, self._own = saved, f"{ward_key(ward)}\0" if ward else ""
        self._news: dict[str, Any] = {}

    def get(self, reference: str, default: Any = None) -> Any:
        own = self._news.get(reference) or self._stored(self._own + reference)
        return own or (self._own and self._stored(reference)) or default

    def __setitem__(self, reference: str, resource: Any) -> None:
        self._news[reference] = resource

    def steps(self) -> list[Step]:
        """Stores the news, in the transaction of the request's rows."""
        digests = {one: (_digest(self._own + one), _digest(one)) for one in self._news}
        stored = self._saved.some(_KIND, {name for pair in digests.values() for name in pair})
        changes = {}
        for reference, (own, common) in digests.items():
            if stored.get(own) != self._news[reference]:
                changes[own] = self._news[reference]
                if stored.get(common) == stored.get(own):
                    changes[common] = self._news[reference]
        return [partial(self._saved.put_all, _KIND, changes)] if changes else []


def forget_resources(saved: Saved, stay_ids: Collection[str], patient_ids: Collection[str]) -> None:
    theirs = (
        name
        for name, resource in saved.all(_KIND).items()
        if resource.get("stay_id") in stay_ids or resource.get("patient_id") in patient_ids
    )
    saved.delete(_KIND, *theirs)


def forget_others(saved: Saved, wanted_among: Callable[[set[str]], set[str]]) -> None:
    """What names a stay or a patient, and none that is wanted."""
    owners = {
        name: {one for key in ("stay_id", "patient_id") if (one := resource.get(key))}
        for name, resource in saved.all(_KIND).items()
    }
    wanted = wanted_among({one for ids in owners.values() for one in ids})
    saved.delete(_KIND, *(name for name, ids in owners.items() if ids and not ids & wanted))


def _digest(reference: str) -> str:
    return hashlib.sha256(reference.encode()).hexdigest()
