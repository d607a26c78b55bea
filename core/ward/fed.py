"""The wards that the feed fills: changed stays are scored in batches, and boards published."""

from __future__ import annotations

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from ..access.roles import NO_WARD, ward_key
from ..analyses import livemap
from ..analyses.interface import FittedModel
from ..analyses.registry import ANALYSES
from ..faults import log_fault
from ..scores.critical import Limits
from ..sources.plain.rows import Rows
from ..store.journal import Journal
from .acknowledgements import Acknowledgement
from .beds import Bed, read_beds
from .board import Board, bed_key, with_shared_beds
from .follower import Follower
from .models import Models
from .outlook import ANALYSES_ON_TILES, Outlook, read_outlooks
from .present import dated_ahead, in_parts, on_own_clock, up_to_now, ward_of
from .record import LiveRecord, stays_among
from .serving import Serving
from .setup import Setup, Setups
from .unread import still_unread

_STAYS_A_BATCH = 64
_RESCORE_SECONDS = 60
_OUTLOOK_SECONDS = 60
_OUTLOOK_PAUSE_SECONDS = 3
_OUTLOOKS_A_BATCH = 24


@dataclass
class _Scored:
    spelled: str
    """The ward, as the feed names it for this stay."""
    bed: Bed
    at: float
    patient_id: str | None = None
    outlook_at: float = -math.inf

    @property
    def ward(self) -> str:
        return ward_key(self.spelled)


class FedWards:
    """One thread calls `refresh`; any may read `boards`, which go by the keys of the wards."""

    def __init__(self, journal: Journal, models: Models, secret: bytes) -> None:
        self._journal, self._models, self._secret = journal, models, secret
        self._follower = Follower(journal)
        self.turn = threading.Lock()
        """Held while scoring. Sharing the interpreter with a busy feed slows it many times."""
        self._scored: dict[str, _Scored] = {}
        self._due: set[str] = set()
        self._stale_wards: set[str] = set()
        self.setups = Setups()
        self._basis: dict[str, tuple[Setup, dict[str, str]]] = {}
        self._given: Mapping[str, Acknowledgement] = {}
        self._outlooks_at, self._looker = -math.inf, ThreadPoolExecutor(1)
        self._looking: tuple[Serving | None, Future[dict[str, Outlook]]] | None = None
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
        due = sorted(self._due & self._follower.records.keys())
        for first in range(0, len(due), _STAYS_A_BATCH):
            with self.turn:
                _isolating(due[first : first + _STAYS_A_BATCH], now, self._score, self._give_up)
        self._due.clear()
        self._look_ahead(now)
        self._publish(given)

    def _setup(self, ward: str) -> Setup:
        return self.setups.of(ward)

    def _live_map(self, ward: str) -> livemap.Model | None:
        return self._models.live_map(self._setup(ward).serving)

    def _let_time_pass(self, scored: _Scored, now: float) -> None:
        bed = scored.bed
        if not bed.old or bed.dated_ahead or bed.unread or now < scored.at:
            self._due.add(bed.stay_id)
            return
        # Its numbers have stopped, so only their age moves.
        scored.bed = bed.aged(bed.present + now - scored.at, bed.old_minutes)
        scored.at = now
        self._stale_wards.add(scored.ward)

    def _follow_models(self) -> None:
        """A ward is scored afresh when its setup changes or one of its models arrives."""
        basis = {}
        for ward in {*map(ward_key, self.setups), *self.boards}:
            serving = self._setup(ward).serving
            # The slower models wait for the first boards, which loading them would delay.
            self._models.ready(serving, ANALYSES if self.boards else ["livemap"])
            basis[ward] = self._setup(ward), self._models.absent(serving)
        changed = {ward for ward in basis if basis[ward] != self._basis.get(ward)}
        self._basis = basis
        self._stale_wards |= changed
        for stay_id, scored in self._scored.items():
            if scored.ward in changed:
                self._due.add(stay_id)
                scored.bed, scored.outlook_at = replace(scored.bed, outlook=Outlook()), -math.inf

    def _score(self, stay_ids: list[str], now: float) -> None:
        stay_ids = [stay_id for stay_id in stay_ids if stay_id in self._follower.records]
        cohort = self._follower.cohort(stay_ids, now)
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
        alike: dict[tuple[int, Limits], list[str]] = defaultdict(list)
        for stay_id, ward in wards.items():
            alike[id(self._live_map(ward)), self._setup(ward).limits].append(stay_id)
        beds: list[Bed] = []
        for (_, limits), served in alike.items():
            for part in in_parts(cohort if len(served) == len(cohort) else cohort.select(served)):
                beds += read_beds(part, self._live_map(wards[served[0]]), limits)
        for bed in beds:
            stay_id = bed.stay_id
            bed = bed.aged(present[stay_id], self._setup(wards[stay_id]).old_minutes)
            unread = still_unread(self._follower.records[stay_id].rows, now)
            bed = replace(bed, label=labels[stay_id], dated_ahead=stay_id in ahead, unread=unread)
            self._place(stay_id, _Scored(wards[stay_id], bed, now, patients[stay_id]))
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
        if former and former.ward == scored.ward and not scored.bed.failed:
            scored.bed = replace(scored.bed, outlook=former.bed.outlook)
            scored.outlook_at = former.outlook_at
        self._scored[stay_id] = scored

    def _look_ahead(self, now: float) -> None:
        """A few beds at a time in another thread, so that no new observation waits for them."""
        if self._looking and self._looking[1].done():
            (serving, outlooks), self._looking = self._looking, None
            for stay_id, outlook in outlooks.result().items():
                scored = self._scored.get(stay_id)
                if scored and self._setup(scored.ward).serving == serving and not scored.bed.failed:
                    scored.bed = replace(scored.bed, outlook=outlook)
                    self._stale_wards.add(scored.ward)
        if self._looking or abs(now - self._outlooks_at) < _OUTLOOK_PAUSE_SECONDS:
            return
        waiting = [
            (stay_id, self._setup(scored.ward).serving)
            for stay_id, scored in sorted(self._scored.items(), key=lambda pair: pair[1].outlook_at)
            if self._setup(scored.ward).serving and abs(now - scored.outlook_at) >= _OUTLOOK_SECONDS
        ]
        if not waiting:
            return
        self._outlooks_at, serving = now, waiting[0][1]
        stay_ids = [stay_id for stay_id, other in waiting if other == serving][:_OUTLOOKS_A_BATCH]
        for stay_id in stay_ids:
            self._scored[stay_id].outlook_at = now
        if models := self._models.for_tiles(serving, ANALYSES_ON_TILES):
            rows = {stay_id: self._follower.records[stay_id].thinned() for stay_id in stay_ids}
            self._looking = serving, self._looker.submit(_outlooks, rows, models, self.setups, now)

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
        board = Board(name, "fed", beds, serving.cohort if serving else None)
        return board.with_map(self._live_map(ward), self._models.absent(serving))


def _outlooks(
    rows: Mapping[str, Rows], models: Mapping[str, FittedModel], setups: Setups, now: float
) -> dict[str, Outlook]:
    found = dict.fromkeys(rows, Outlook())

    def read(stay_ids: list[str], now: float) -> None:
        cohort = stays_among([rows[stay_id] for stay_id in stay_ids], stay_ids, now)
        for part in in_parts(up_to_now(cohort, now, setups)):
            found.update(read_outlooks(part, models))

    _isolating(list(rows), now, read, lambda *_: None)
    return found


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
