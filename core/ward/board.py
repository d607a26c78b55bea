"""One ward at one moment, ready for any number of screens."""

from __future__ import annotations

import hashlib
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..analyses.evidence import Training
from .acknowledgements import Acknowledgement
from .beds import Bed, TileModels

ORDERS = ("bed", "deterioration")
MOST_SHOWN = 250


@dataclass(frozen=True, eq=False)
class Board:
    ward: str
    origin: str
    """One of fed, replayed, simulated."""
    beds: tuple[Bed, ...] = ()
    cohort: str | None = None
    """Whose models serve the ward."""
    training: Training | None = None
    """Of the live map; None when there is none."""
    healthy_edge: float | None = None
    no_map: str | None = None
    """Why there is no live map."""
    no_warning: str | None = None
    """Why there is no early warning."""
    elsewhere: Mapping[str, str] = field(default_factory=dict)
    """By analysis, what each model of the tiles was fitted on, unless that is the ward's cohort."""
    overdue: tuple[str, ...] = ()
    """The kinds of row that the feed has stopped sending for this ward."""
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def in_order(self, order: str) -> list[Bed]:
        """Of more than `MOST_SHOWN`, those with the newest data."""
        shown = sorted(self.beds, key=lambda bed: bed.age_seconds or 0)[:MOST_SHOWN]
        by_bed = sorted(shown, key=lambda bed: (not bed.label, _natural(bed.label), bed.key))
        return sorted(by_bed, key=_urgency, reverse=True) if order == "deterioration" else by_bed

    def served_by(self, models: TileModels, absent: Mapping[str, str]) -> Board:
        both = {"livemap": models.live_map, "warning": models.warning}
        cards = {name: one.training.card for name, one in both.items() if one}
        board = replace(
            self,
            no_warning=None if models.warning else absent.get("warning"),
            elsewhere={name: card.origin for name, card in cards.items() if card},
        )
        if (live_map := models.live_map) is None:
            return replace(board, no_map=absent.get("livemap"))
        return replace(board, training=live_map.training, healthy_edge=live_map.healthy_edge)

    def acknowledged(self, given: Mapping[str, Acknowledgement]) -> Board:
        def marked(bed: Bed) -> Bed:
            one = given.get(bed.key)
            stands = one and bed.marks and one.covers(bed.marks, bed.now)
            return replace(bed, acknowledged=one) if stands else bed

        return replace(self, beds=tuple(map(marked, self.beds)))


def with_shared_beds(beds: Sequence[Bed]) -> tuple[Bed, ...]:
    """Two stays in one bed usually mean a discharge or a transfer that the feed never sent."""
    counts = Counter(_natural(bed.label) for bed in beds if bed.label)
    return tuple(
        replace(bed, shared=True) if counts[_natural(bed.label)] > 1 else bed for bed in beds
    )


def bed_key(secret: bytes, origin: str, stay_id: str) -> str:
    """Keyed, because stay ids are few enough to try them all."""
    text = f"{origin}/{stay_id}".encode()
    return hashlib.blake2b(text, key=secret[:64], digest_size=10).hexdigest()


def _natural(label: str | None) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), (label or "").casefold())


def _urgency(bed: Bed) -> tuple[float, ...]:
    numbers = bed.attention.risk, bed.sofa_change, bed.sofa
    grades = (0 if math.isnan(number) else number for number in numbers)
    marked = bool(bed.marks)
    return marked and not bed.acknowledged, marked, bed.is_critical, *grades
