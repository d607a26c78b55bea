"""Every ward of one server, kept up to date by background threads."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy.exc import DBAPIError

from ..access.roles import ward_key
from ..access.signing import signing_key
from ..analyses.interface import FittedModel
from ..analyses.registry import ANALYSES
from ..errors import AtlasError
from ..faults import log_fault
from ..models import with_saved_work
from ..quality import Ledger
from ..records import Cohort
from ..scores.critical import Limits
from ..sources.plain.episodes import sent_id
from ..store.contacts import Contact
from ..store.faults import DamagedError
from ..store.journal import Journal
from ..store.message_queue import MessageQueue
from ..store.workspace import Workspace
from .acknowledgements import Acknowledgement, acknowledge, acknowledgements
from .backlog import Backlog
from .beds import Bed
from .board import Board
from .carried import Carried
from .desk.desk import Desk
from .fed import FedWards
from .held import HeldModels
from .inbox import Inbox
from .intake import Intake
from .leftovers import clear_leftovers
from .lulls import Lulls
from .messages import Messages
from .models import Models
from .persons import Holder, holder_of
from .playing import PlayingWard
from .present import up_to_now, ward_of
from .quality import FeedLedger
from .record import LiveRecord, final_record, stays_among
from .replay import STAND_IN, Replay, replay_of, simulated_replay
from .setup import Setups, remove_setup, setups
from .status import Moment, Silences, Status

PAUSE_SECONDS = 0.25
STALLED_SECONDS = 15
_TIDY_SECONDS = 3600
_LEDGER_SECONDS = 5
"""A request must end well before a proxy gives up on it."""
_ANY_WARD = ""
_NOBODY_YET = "It is drawn once the feed puts a patient in this ward."


@dataclass(frozen=True)
class WardStay:
    stay: Cohort
    """One stay, as it is known now."""
    origin: str
    """One of fed, replayed, simulated."""
    cohort: str | None
    models: Mapping[str, FittedModel]
    absent: Mapping[str, str]
    """For each analysis without a model, why."""
    limits: Limits
    status: Status
    """Of its ward."""
    bed: Bed | None
    """Its tile, which knows how old each value is. None once the stay has ended."""
    recorded: frozenset[str] | None
    """The variables that the feed carries, for the checks. A replayed stay knows its own."""
    holder: Holder | None = None
    overdue: tuple[str, ...] = ()
    """As on its ward's board."""


def start_wards(workspace: Workspace, replay: str | None = None) -> Wards:
    """With no feed and no cohort to replay, a simulated ward stands in until the feed begins."""
    wards = Wards(workspace)
    if replay is not None:
        wards.play(replay_of(workspace, replay))
    elif not wards.journal.head().position:
        try:
            wards.play(simulated_replay(workspace))
        except DamagedError:
            wards.play(simulated_replay(workspace, from_cohort=False))
    wards.start()
    return wards


class Wards:
    """Without `start`, nothing moves until `refresh` is called."""

    def __init__(
        self,
        workspace: Workspace,
        clock: Callable[[], float] = time.time,
        steady: Callable[[], float] = time.monotonic,
    ) -> None:
        self._workspace, self._clock, self._steady = workspace, clock, steady
        self._secret = signing_key(workspace.database).encode()
        self.journal, self.models = Journal(workspace.database), Models(workspace)
        self.held = HeldModels(workspace, self.models)
        desk, carried = Desk(workspace, self.journal, clock), Carried(workspace.saved)
        self._fed = FedWards(self.journal, self.held, carried, Lulls(desk), self._secret)
        self._fed.setups = setups(workspace.saved)  # rows may come before the first refresh
        self.intake = Intake(desk, self._fed)
        self.backlog = Backlog(self.intake.gate, self._fed.wards_ever)
        self.messages = Messages(self.intake.gate, MessageQueue(workspace.database))
        self.inbox = Inbox(workspace.path, self.intake, self.messages)
        self._ledger = FeedLedger(self.journal, workspace.saved)
        self._silences = Silences(self._now)
        self._playing: PlayingWard | None = None
        self._refreshed: Moment | None = None
        self._refreshing, self._stopping = threading.Lock(), threading.Event()
        self._threads: list[threading.Thread] = []

    @property
    def setups(self) -> Setups:
        return self._fed.setups

    def play(self, replay: Replay) -> None:
        """Add a ward of recorded or simulated stays. Its live map is ready on return."""
        with self._refreshing:
            self.models.make_now(replay.serving, "livemap")
            self._playing = PlayingWard(replay, self.models, self._secret)
        self.refresh()

    def start(self) -> None:
        def look() -> None:
            self.inbox.look(self._clock())

        for duty in (
            ("updating the wards", self.refresh, PAUSE_SECONDS),
            ("loading the models", self.models.advance, PAUSE_SECONDS),
            ("watching the folder", look, PAUSE_SECONDS),
            ("checking queued messages", self.messages.drain, 1),  # a refresh can take long
            ("bringing waiting rows through", self.backlog.step, 2 * PAUSE_SECONDS),
            ("writing the feed's counts", self.intake.desk.tallies.write, 1),
            ("deleting what has had its time", self.tidy, _TIDY_SECONDS),
        ):
            thread = threading.Thread(target=self._repeat, args=duty, daemon=True)
            thread.start()
            self._threads.append(thread)

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(5)

    def refresh(self) -> None:
        with self._refreshing:
            caught_up, began = self.messages.drain(), self._now()
            now, saved = self._clock(), self._workspace.saved
            chosen, given = setups(saved), acknowledgements(saved)
            servings = [one.serving for one in chosen.values() if one.serving]
            if playing := self._playing:
                servings.append(playing.replay.serving)
            self.models.keep_only(servings)
            self._fed.refresh(now, chosen, given)
            self._listen()
            if caught_up:  # or the boards lack what was acknowledged, and will show as stalled
                self._refreshed = began
            if playing and self._is_over(playing.replay):
                self._playing = None
            elif playing:
                playing.refresh(now, given)

    def tidy(self) -> None:
        now = self._clock()
        self.inbox.tidy(now)
        clear_leftovers(self._workspace, self.journal, now)
        self.backlog.tidy()
        self.messages.tidy()
        self.models.jobs.all()  # forgets the old ones, whose failures can quote a file

    def names(self) -> dict[str, str]:
        """Each ward's origin. The first is the one to show when none is asked for."""
        playing = self._playing
        first = {playing.replay.ward: playing.replay.origin} if playing else {}
        return first | dict.fromkeys(self.fed_names(), "fed")

    def board(self, ward: str) -> Board:
        """A ward that nobody is in is an empty fed one: it never falls back to a simulation."""
        if playing := self._playing_in(ward):
            return playing.board(self._clock())
        return self._fed.boards.get(ward_key(ward)) or Board(ward, "fed", no_map=_NOBODY_YET)

    def fed_names(self) -> list[str]:
        return [board.ward for board in self._fed.boards.values()]

    def status(self, ward: str) -> Status:
        idle = float("inf") if self._refreshed is None else self._now().since(self._refreshed)
        stalled = idle if idle > STALLED_SECONDS else None
        if self._playing_in(ward):
            return Status(stalled=stalled)
        feed = self._silences.status(ward_key(ward), self.setups.of(ward).silent_minutes)
        return replace(feed, stalled=stalled, trouble=self._workspace.trouble())

    def health(self) -> tuple[Status, dict[str, Status]]:
        """The whole server's, whose feed is silent if that of any occupied ward is, and each's."""
        with suppress(DBAPIError):  # then the boards stall, which is reported
            self._listen()
        boards = self._fed.boards.values()
        wards, whole = {b.ward: self.status(b.ward) for b in boards}, self.status(_ANY_WARD)
        occupied = [wards[board.ward].silent for board in boards if board.beds]
        return replace(whole, silent=any(occupied) if occupied else whole.silent), wards

    def stay(self, ward: str, stay_id: str) -> WardStay:
        now, setup = self._clock(), self.setups.of(ward)
        serving = setup.serving
        if playing := self._playing_in(ward):
            replay, bed, holder = playing.replay, None, None
            stay, origin = replay.stay(stay_id, playing.tick_at(now)), replay.origin
            serving, recorded = replay.serving, None
            models, absent = self.models.ready(serving, ANALYSES), self.models.absent(serving)
        else:
            rows = LiveRecord(self.journal, sent_id(stay_id)).rows
            stay = stays_among([rows], [stay_id], now)
            # An id may have passed to someone else, so an earlier admission bears no name.
            holder = holder_of(rows, stay_id) if sent_id(stay_id) == stay_id else None
            if list(map(ward_key, ward_of(stay.stays))) != [ward_key(ward)]:
                raise AtlasError(f"The ward {ward!r} has no stay {stay_id!r}. It may have moved.")
            stay, origin = up_to_now(stay, now, self.setups), "fed"
            bed = next((bed for bed in self.board(ward).beds if bed.stay_id == stay_id), None)
            recorded = self._fed.carried.variables | stay.variables
            models = self.held.ready(setup, ANALYSES)
            absent = self.held.absent(setup, ANALYSES.keys() - models.keys())
        models = {name: with_saved_work(self._workspace, one) for name, one in models.items()}
        cohort, status = serving.cohort if serving else None, self.status(ward)
        limits, overdue = setup.limits, self.board(ward).overdue if bed else ()
        return WardStay(
            stay, origin, cohort, models, absent, limits, status, bed, recorded, holder, overdue
        )

    def ledger(self) -> Ledger:
        """For the unit's report: every fed stay, ended or present."""
        return self._ledger.current(self._clock(), _LEDGER_SECONDS)

    def final_record(self, stay_id: str) -> Cohort:
        self.messages.drain()
        return final_record(self.journal, stay_id, self._clock())

    def remove(self, ward: str) -> None:
        """Forget an empty ward, and all that was chosen for it."""
        if self._fed.boards.get(ward_key(ward), Board(ward, "fed")).beds:
            raise AtlasError(f"The ward {ward!r} has patients. The feed must move or end them.")
        remove_setup(self._workspace.saved, ward)
        self.journal.contacts.forget(ward_key(ward))
        self.refresh()

    def acknowledge(self, ward: str, key: str, seen: Mapping[str, float], by: str) -> str:
        """`seen` is each mark's level as it was on screen. Gives the id of the stay."""
        bed = next((bed for bed in self.board(ward).beds if bed.key == key), None)
        if bed is None:
            raise AtlasError("That patient is no longer in this ward.")
        levels = {kind: min(level, seen[kind]) for kind, level in bed.marks.items() if kind in seen}
        acknowledge(self._workspace.saved, key, Acknowledgement(by, self._clock(), bed.now, levels))
        return bed.stay_id

    def _playing_in(self, ward: str) -> PlayingWard | None:
        playing = self._playing
        shown = playing and playing.replay.ward == ward and ward_key(ward) not in self._fed.boards
        return playing if shown else None

    def _is_over(self, replay: Replay) -> bool:
        return (
            self._fed.ever_fed if replay.ward == STAND_IN else self.models.has_lost(replay.serving)
        )

    def _now(self) -> Moment:
        return Moment(self._clock(), self._steady())

    def _listen(self) -> None:
        """A ward that has had no rows since an upgrade or a transfer goes by its stays' rows."""
        contacts = self.journal.contacts.all()
        for ward, heard in self._fed.last_rows().items():
            if contacts.get(ward, Contact()).heard is None:
                contacts[ward] = contacts.get(ward, Contact())._replace(heard=heard)
        self._silences.follow(contacts | {_ANY_WARD: Contact(self.journal.head().heard)})

    def _repeat(self, doing: str, work: Callable[[], object], pause: float) -> None:
        while not self._stopping.is_set():
            try:
                work()
            except Exception as error:
                log_fault(doing, error)
            self._stopping.wait(pause)
