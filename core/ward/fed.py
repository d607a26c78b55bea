"""The wards that the feed fills: changed stays are scored in batches, and boards published."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

from ..access.roles import NO_WARD, ward_key
from ..analyses.registry import ANALYSES
from ..faults import log_fault
from ..features.batches import stay_batches
from ..store.journal import Journal
from .acknowledgements import Acknowledgement
from .beds import Bed, TileModels, read_beds
from .board import Board, bed_key, with_shared_beds
from .carried import Carried
from .follower import Follower
from .held import HeldModels
from .lulls import Lulls
from .models import ON_TILES, for_tiles
from .persons import holder_of
from .present import dated_ahead, on_own_clock, up_to_now, ward_of
from .record import LiveRecord
from .setup import Setup, Setups
from .unread import has_gap, still_alarming, still_flagged, still_unread

_STAYS_A_BATCH = 128
_RESCORE_SECONDS = 60
_HOURS_AT_ONCE = 50_000
"""Fewer than a job takes, since beds are scored in the process that serves the pages."""


@dataclass
class _Scored:
    spelled: str
    """The ward, as the feed names it for this stay."""
    bed: Bed
    at: float
    patient_id: str | None = None
    setup: Setup | None = None
    """By which it was scored."""

    @property
    def ward(self) -> str:
        return ward_key(self.spelled)


class FedWards:
    """One thread calls `refresh`; any may read `boards`, which go by the keys of the wards."""

    def __init__(
        self, journal: Journal, models: HeldModels, carried: Carried, lulls: Lulls, secret: bytes
    ) -> None:
        self._journal, self._models, self._secret = journal, models, secret
        self._follower, self.carried, self._lulls = Follower(journal), carried, lulls
        self.turn = threading.Lock()
        """Held while scoring. Sharing the interpreter with a busy feed slows it many times."""
        self._scored: dict[str, _Scored] = {}
        self._due: set[str] = set()
        self._stale_wards: set[str] = set()
        self.setups = Setups()
        self._basis: dict[str, tuple[Setup, tuple[str | None, ...]]] = {}
        self._given: Mapping[str, Acknowledgement] = {}
        self.boards: dict[str, Board] = {}

    def last_rows(self) -> dict[str, float]:
        """When a row last came for any of each ward's present stays."""
        heard, found = self._follower.heard, dict[str, float]()
        for stay_id, scored in list(self._scored.items()):
            found[scored.ward] = max(found.get(scored.ward, 0), heard.get(stay_id, 0))
        return found

    @property
    def ever_fed(self) -> bool:
        return self._follower.head.position > 0

    def wards_ever(self, stay_id: str) -> set[str]:
        record = self._follower.records.get(stay_id) or LiveRecord(self._journal, stay_id)
        return record.wards()

    def ward_on_screen(self, stay_id: str | None, patient_id: str | None) -> str | None:
        if stay_id is not None:
            scored = self._scored.get(stay_id)
            return scored.spelled if scored else None
        theirs = (one for one in list(self._scored.values()) if one.patient_id == patient_id)
        return next((one.spelled for one in theirs), None)

    def ward_in_journal(self, stay_id: str | None, patient_id: str | None) -> str | None:
        """Also of a stay that has ended, or whose admission has not reached the screen yet."""
        known = self.ward_on_screen(stay_id, patient_id)
        if known not in (None, NO_WARD):
            return known
        ids = [stay_id] if stay_id else [s for _, s in self._journal.stays_of([patient_id or ""])]
        moves = [move for one in ids for move in LiveRecord(self._journal, one).moves()]
        return max(reversed(moves), key=lambda row: row.time or 0).text if moves else None

    def refresh(self, now: float, setups: Setups, given: Mapping[str, Acknowledgement]) -> None:
        self._due |= self._follower.step(now)
        self.setups = setups
        self._follow_models()
        for stay_id, scored in list(self._scored.items()):
            if stay_id not in self._follower.records:
                self._place(stay_id, None)
            elif abs(now - scored.at) >= _RESCORE_SECONDS:
                self._let_time_pass(scored, now)
        while due := sorted(self._due & self._follower.records.keys())[:_STAYS_A_BATCH]:
            self._due.difference_update(due)
            with self.turn:
                _isolating(due, now, self._score, self._give_up)
        self._due.clear()
        self._publish(given)

    def _setup(self, ward: str) -> Setup:
        return self.setups.of(ward)

    def _tile_models(self, ward: str) -> TileModels:
        return for_tiles(self._models.ready(self._setup(ward), ON_TILES))

    def _let_time_pass(self, scored: _Scored, now: float) -> None:
        bed = scored.bed
        noted = bed.dated_ahead or bed.unread or bed.flagged or bed.alarming or bed.gap
        if not bed.old or noted or now < scored.at:
            self._due.add(bed.stay_id)
            return
        # Its numbers have stopped, so only their age moves.
        scored.bed = bed.aged(bed.present + now - scored.at, bed.old_minutes)
        scored.at = now
        self._stale_wards.add(scored.ward)

    def _follow_models(self) -> None:
        """A ward is scored afresh when its setup changes or a model of its tiles arrives."""
        basis = {}
        for ward in {*map(ward_key, self.setups), *self.boards}:
            setup = self._setup(ward)
            # The patient page's models wait for the first boards, which their imports would delay.
            self._models.fit_missing(setup, [*ON_TILES, *(ANALYSES if self.boards else ())])
            basis[ward] = setup, tuple(map(setup.held.get, ON_TILES))
        changed = {ward for ward in basis if basis[ward] != self._basis.get(ward)}
        self._basis = basis
        self._stale_wards |= changed
        self._due |= {stay_id for stay_id, one in self._scored.items() if one.ward in changed}

    def _score(self, stay_ids: list[str], now: float) -> None:
        stay_ids = [stay_id for stay_id in stay_ids if stay_id in self._follower.records]
        cohort = self._follower.cohort(stay_ids, now)
        if self.carried.note(cohort.variables):
            self._due |= self._scored.keys() - stay_ids
        ahead = set(cohort.events.stay_id[dated_ahead(cohort, now)])
        cohort = up_to_now(cohort, now, self.setups)
        open_stays = cohort.stays[cohort.stays.ended.isna()]
        ids = open_stays.stay_id.tolist()
        wards, present, labels, patients = (
            dict(zip(ids, column.tolist(), strict=True))
            for column in (
                ward_of(open_stays),
                on_own_clock(open_stays, now),
                open_stays.bed.fillna(""),
                open_stays.patient_id,
            )
        )
        # Wards with the same choices are scored together.
        alike: dict[Hashable, list[str]] = defaultdict(list)
        for stay_id, ward in wards.items():
            setup = self._setup(ward)
            alike[*map(setup.held.get, ON_TILES), setup.limits, setup.burden].append(stay_id)
        beds: list[Bed] = []
        for served in alike.values():
            ward = wards[served[0]]
            models, limits = self._tile_models(ward), self._setup(ward).limits
            together = cohort if len(served) == len(cohort) else cohort.select(served)
            for part in stay_batches(together, _HOURS_AT_ONCE):
                beds += read_beds(part, models, limits, self.carried.variables)
        for bed in beds:
            stay_id = bed.stay_id
            setup, former = self._setup(wards[stay_id]), self._scored.get(stay_id)
            bed = bed.aged(present[stay_id], setup.old_minutes)
            rows = self._follower.records[stay_id].rows
            bed = replace(bed, holder=holder_of(rows, stay_id), label=labels[stay_id])
            bed = replace(bed, unread=still_unread(rows, now), gap=has_gap(rows, now))
            bed = replace(bed, flagged=still_flagged(rows, now), dated_ahead=stay_id in ahead)
            bed = replace(bed, alarming=still_alarming(rows, cohort, stay_id, now))
            if former and former.setup == setup and not bed.care.comfort:
                attention = bed.attention.after(former.bed.attention, former.at, now)
                bed = replace(bed, attention=attention)
            self._place(stay_id, _Scored(wards[stay_id], bed, now, patients[stay_id], setup))
        for stay_id in stay_ids:
            self._follower.settle(stay_id, ended=stay_id not in wards)
            if stay_id not in wards:
                self._place(stay_id, None)

    def _give_up(self, stay_id: str, now: float) -> None:
        """Its tile says so, in place of numbers that would no longer be true."""
        former = self._scored.get(stay_id)
        bed = Bed(stay_id, int(now), failed=True, label=former.bed.label if former else None)
        self._place(stay_id, _Scored(former.spelled if former else NO_WARD, bed, now))

    def _place(self, stay_id: str, scored: _Scored | None) -> None:
        former = self._scored.get(stay_id)
        self._stale_wards |= {one.ward for one in (former, scored) if one}
        if scored is None:
            self._scored.pop(stay_id, None)
            return
        scored.bed = replace(scored.bed, key=bed_key(self._secret, "fed", stay_id))
        self._scored[stay_id] = scored

    def _publish(self, given: Mapping[str, Acknowledgement]) -> None:
        wards = {scored.ward for scored in self._scored.values()} | {*map(ward_key, self.setups)}
        stale = wards if given != self._given else self._stale_wards
        self.boards = {
            ward: self._board(ward).acknowledged(given)
            if ward in stale or ward not in self.boards
            else self.boards[ward]
            for ward in sorted(wards)
        }
        self._given, self._stale_wards = given, set()

    def _board(self, ward: str) -> Board:
        serving = self._setup(ward).serving
        there = [scored for scored in self._scored.values() if scored.ward == ward]
        name = min((scored.spelled for scored in there), default=self.setups.name_of(ward))
        beds = with_shared_beds([scored.bed for scored in there])
        overdue = self._lulls.of(ward, beds)  # a board with beds is made anew at least each minute
        board = Board(name, "fed", beds, serving.cohort if serving else None, overdue=overdue)
        return board.served_by(self._tile_models(ward), {})


def _isolating(
    stay_ids: list[str],
    now: float,
    work: Callable[[list[str], float], None],
    give_up: Callable[[str, float], None],
) -> None:
    """One stay that cannot be scored must not take the others off the screen."""
    try:
        work(stay_ids, now)
    except Exception as error:
        log_fault("scoring a stay", error)
        if len(stay_ids) == 1:
            give_up(stay_ids[0], now)
            return
        for half in (stay_ids[::2], stay_ids[1::2]):
            _isolating(half, now, work, give_up)
