"""A replay as a ward: scored an hour at a time, and only while somebody is looking."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping
from dataclasses import replace

from ..analyses.interface import FittedModel
from ..faults import log_fault
from .acknowledgements import Acknowledgement
from .beds import read_beds
from .board import Board, bed_key
from .models import Models
from .outlook import ANALYSES_ON_TILES, Outlook, read_outlooks
from .replay import SECONDS_AN_HOUR, Replay

_WATCHED_SECONDS = 10
_FIRST_LOOK_SECONDS = 3  # loading the slower models any sooner would delay the first screen
_OLD_MINUTES = 240  # records hold charted values, which come further apart than a monitor's


class PlayingWard:
    def __init__(self, replay: Replay, models: Models, secret: bytes) -> None:
        self.replay, self._models, self._secret = replay, models, secret
        self._lock = threading.Lock()
        self._watched, self._unhurried = -math.inf, math.inf
        self._basis: tuple[object, ...] = ()
        self._given: Mapping[str, Acknowledgement] = {}
        self._scored = self._board = Board(replay.ward, replay.origin)
        self.tick = 0
        """The replayed hour that is on screen."""

    def board(self, now: float) -> Board:
        self._watched, self._unhurried = now, min(self._unhurried, now + _FIRST_LOOK_SECONDS)
        if abs(now // SECONDS_AN_HOUR - self.tick) > 1:
            self.refresh(now, self._given, quickly=True)
        return self._board

    def tick_at(self, now: float) -> int:
        present = int(now // SECONDS_AN_HOUR)
        return self.tick if abs(present - self.tick) <= 1 else present

    def refresh(
        self, now: float, given: Mapping[str, Acknowledgement], quickly: bool = False
    ) -> None:
        """`quickly` leaves out the slower models, for a screen that is waiting."""
        if now - self._watched > _WATCHED_SECONDS:
            self._given = given
            return
        quickly |= now < self._unhurried
        with self._lock:
            wanted = ["livemap", *(() if quickly else ANALYSES_ON_TILES)]
            models = self._models.for_tiles(self.replay.serving, wanted)
            tick = int(now // SECONDS_AN_HOUR)
            if (basis := (tick, *models)) != self._basis:
                self._scored = self._score(tick, models)
            elif given == self._given:
                return
            self._board = self._scored.acknowledged(given)
            self._basis, self._given, self.tick = basis, given, tick

    def _score(self, tick: int, models: Mapping[str, FittedModel]) -> Board:
        replay, cohort = self.replay, self.replay.at(tick)
        live_map = self._models.live_map(replay.serving)
        try:
            outlooks = read_outlooks(cohort, models)
        except Exception as error:
            log_fault("reading timelines and families", error)
            outlooks = {}
        beds = tuple(
            replace(
                bed.aged(bed.now, _OLD_MINUTES),
                key=bed_key(self._secret, f"{replay.origin} {replay.serving.key}", bed.stay_id),
                label=label,
                outlook=outlooks.get(bed.stay_id, Outlook()),
            )
            for bed, label in zip(read_beds(cohort, live_map), cohort.stays.bed, strict=True)
        )
        board = Board(replay.ward, replay.origin, beds, replay.serving.cohort)
        return board.with_map(live_map, self._models.absent(replay.serving))
