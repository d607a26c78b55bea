"""A replay as a ward: scored an hour at a time, and only while somebody is looking."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping
from dataclasses import replace

from .acknowledgements import Acknowledgement
from .beds import TileModels, read_beds
from .board import Board, bed_key
from .models import ON_TILES, Models, for_tiles
from .replay import SECONDS_AN_HOUR, Replay

_WATCHED_SECONDS = 10
_OLD_MINUTES = 240  # records hold charted values, which come further apart than a monitor's


class PlayingWard:
    def __init__(self, replay: Replay, models: Models, secret: bytes) -> None:
        self.replay, self._models, self._secret = replay, models, secret
        self._lock = threading.Lock()
        self._watched = -math.inf
        self._basis: tuple[object, ...] = ()
        self._given: Mapping[str, Acknowledgement] = {}
        self._scored = self._board = Board(replay.ward, replay.origin)
        self.tick = 0
        """The replayed hour that is on screen."""

    def board(self, now: float) -> Board:
        self._watched = now
        if abs(now // SECONDS_AN_HOUR - self.tick) > 1:
            self.refresh(now, self._given)
        return self._board

    def tick_at(self, now: float) -> int:
        present = int(now // SECONDS_AN_HOUR)
        return self.tick if abs(present - self.tick) <= 1 else present

    def refresh(self, now: float, given: Mapping[str, Acknowledgement]) -> None:
        if now - self._watched > _WATCHED_SECONDS:
            self._given = given
            return
        with self._lock:
            serving, tick = self.replay.serving, int(now // SECONDS_AN_HOUR)
            absent = self._models.absent(serving)
            models = for_tiles(self._models.ready(serving, ON_TILES))
            if (basis := (tick, *map(absent.get, ON_TILES))) != self._basis:
                self._scored = self._score(tick, models)
            elif given == self._given:
                return
            self._board = self._scored.acknowledged(given)
            self._basis, self._given, self.tick = basis, given, tick

    def _score(self, tick: int, models: TileModels) -> Board:
        replay, cohort = self.replay, self.replay.at(tick)
        beds = tuple(
            replace(
                bed.aged(bed.now, _OLD_MINUTES),
                key=bed_key(self._secret, f"{replay.origin} {replay.serving.key}", bed.stay_id),
                label=label,
            )
            for bed, label in zip(read_beds(cohort, models), cohort.stays.bed, strict=True)
        )
        board = Board(replay.ward, replay.origin, beds, replay.serving.cohort)
        return board.served_by(models, self._models.absent(replay.serving))
