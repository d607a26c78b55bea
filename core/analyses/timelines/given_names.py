"""A researcher's own names for clusters. They belong to one fit, and no other inherits them."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from ...documents import Documents
from ...errors import AtlasError
from .clustering import Clustering
from .model import Model

LONGEST_GIVEN_NAME = 60
_DOCUMENTS = "timelines/names"

Given = tuple[tuple[int, str], ...]


def rename(saved: Documents, clustering: Clustering, number: int, name: str) -> None:
    """Give a cluster a name, for everyone who uses this fit.

    Parameters
    ----------
    saved
        A workspace's `saved`.
    clustering
        A model's `monitoring` or `therapy`.
    number
        The cluster, from 1.
    name
        An empty one brings back the automatic name.

    Raises
    ------
    AtlasError
        If there is no such cluster, or the name is too long or taken.
    """
    name = " ".join(name.split())
    if number not in range(1, clustering.k + 1):
        raise AtlasError(f"Choose one of the {clustering.k} clusters.")
    if len(name) > LONGEST_GIVEN_NAME or not name.isprintable():
        raise AtlasError(f"A cluster's name is up to {LONGEST_GIVEN_NAME} printable characters.")
    if any(other == name and at != number for at, other in _given(saved, clustering)):
        raise AtlasError(f"Another cluster is already named {name!r}.")
    # A document a cluster, so that two researchers never undo each other's work.
    # An empty one is kept too, since it overrules the name in a model file.
    saved.put(f"{_DOCUMENTS}/{clustering.key}", str(clustering.found_as[number - 1]), name)


def with_saved_work(saved: Documents, model: Model) -> Model:
    """The model with its clusters' given names: one object, for as long as they stay the same."""
    given = _given(saved, model.monitoring), _given(saved, model.therapy)
    return _named(model, *given) if any(given) or model.training.card else model


def _given(saved: Documents, clustering: Clustering | None) -> Given:
    """The names saved here, over any that came with the model."""
    if clustering is None:
        return ()
    names = saved.all(f"{_DOCUMENTS}/{clustering.key}")
    stored = enumerate(map(str, clustering.found_as), 1)
    given = {number: names[found] for number, found in stored if found in names}
    return tuple((number, name) for number, name in {**clustering.given, **given}.items() if name)


@lru_cache(maxsize=16)
def _named(model: Model, monitoring: Given, therapy: Given) -> Model:
    return replace(
        model,
        monitoring=replace(model.monitoring, given=dict(monitoring)),
        therapy=replace(model.therapy, given=dict(therapy)) if model.therapy else None,
    )
