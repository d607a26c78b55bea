"""A table that names only patients joins the stays that the other tables give them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import tzinfo

import numpy as np
import pandas as pd

from ...concepts.facts import FACTS
from ...concepts.own import Own
from ...concepts.variables import of_kind
from ...records import OFFSET_ORIGIN, TIME
from ...report import ImportReport
from ..cells import Cells
from .assembly import Revisions, leave_out, numbered, on_one_clock, revised
from .episodes import ENDINGS
from .patients import by_time, candidates
from .revisions import in_order, standing
from .rows import TIMES, Rows
from .stays import describe_stays
from .times import NEVER

_DAY = 86400
_NO_END = np.iinfo("int64").max
_ORIGIN = int(OFFSET_ORIGIN.timestamp())
_RUNNING = (*of_kind("rate"), *of_kind("state"), "antibiotic_order")
_SETTLES = {"outcome": "icu_death", "icu_death": "outcome", "born": "age"}


def patients_of(parts: Iterable[Rows]) -> dict[str, str]:
    """By stay. Of two ids the greater holds, as in `describe_stays`."""
    pairs = {ids for rows in parts for ids in rows["stay_id"].paired(rows["patient_id"])[1]}
    return dict(sorted(filter(all, pairs)))


def whose(rows: Rows, patients: Mapping[str, str]) -> Cells:
    """Each row's patient or, if that is not known, its stay."""
    stays = rows["stay_id"].compact()
    return stays.reworded(lambda one: patients.get(one, one)).where(
        stays.filled, rows["patient_id"]
    )


def on_patients_clocks(
    rows: Rows, zone: tzinfo | None, called: str = "The patient of stay {!r}"
) -> Rows:
    """A patient's rows on one clock, but for loose ones that count from admission."""
    stay_ids, patients = rows["stay_id"], patients_of([rows])
    a_stay = {patient: stay for stay, patient in reversed(patients.items())}
    owners = whose(rows, patients).reworded(lambda one: a_stay.get(one, one))
    strangers = rows["patient_id"].each(lambda one: one not in a_stay, bool)
    apart = ~stay_ids.filled & (rows.having("clock", "none") | strangers)
    clock = Cells.repeated("", len(rows)).where(apart, rows["clock"])
    timed = on_one_clock(rows.assign(stay_id=owners, clock=clock), zone, called)
    return timed.assign(stay_id=stay_ids, clock=rows["clock"].where(apart, timed["clock"]))


def joined_by_patient(
    rows: Rows, places: np.ndarray, zone: tzinfo | None, report: ImportReport, own: Own
) -> tuple[Rows, Revisions]:
    """Gives each row of whole patients its stay, or leaves it out. Keeps those that stand."""
    # What is overruled already joins too, since it may retract or replace a row of the stay's own.
    stands, has_stay = standing(rows, []), rows["stay_id"].filled
    rows = on_patients_clocks(rows, zone)
    placed, stated, live = rows.take(has_stay), rows.take(has_stay & stands), stands[~has_stay]
    stays = _windows(stated, own)
    loose = _dated(rows.take(~has_stay), stays)
    chosen = _chosen(loose, live, stays, report, own)
    row, stay = chosen.row.to_numpy(), chosen.stay.to_numpy()
    joined = loose.take(row).assign(stay_id=Cells.of(stays.stay_id).take(stay))
    joined, too_soon = _after_discharge(joined, stays[["ended", "outcome", "open"]].iloc[stay])
    said = too_soon | _said_already(joined, stated, own)
    leave_out(report, "the stay's own tables state it", joined, said & live[row])
    spent = np.setdiff1d(np.flatnonzero(~live), row[~said])
    rows = Rows.stacked([placed, joined.take(~said), _by_event(loose.take(spent), placed)])
    source = np.append(
        np.flatnonzero(has_stay), np.flatnonzero(~has_stay)[np.append(row[~said], spent)]
    )
    rows, revisions = revised(rows, places[source], stands[source])
    early = stays.iloc[stay[chosen.early.eq(True).to_numpy() & live[row]]]
    return Rows.stacked([rows, _admissions(early, rows)]), revisions


def _chosen(
    loose: Rows, live: np.ndarray, stays: pd.DataFrame, report: ImportReport, own: Own
) -> pd.DataFrame:
    """Each `row` with each `stay` that it joins. Counts the live rows that join none."""
    pairs = candidates(loose, stays)
    row, stay = pairs.row.to_numpy(), pairs.stay.to_numpy()

    def of_row(holds: np.ndarray | pd.Series) -> np.ndarray:
        return np.bincount(row[np.asarray(holds)], minlength=len(loose))

    timeless, counted = loose["time"] == NEVER, loose.having("clock", "none")
    lifelong = ~counted & loose.having("variable", "born", "died_at")
    lifelong |= timeless & loose.having("variable", "sex")
    # A study's own time, such as that of randomisation, may well lie outside its stay.
    undated = (timeless | loose.having("variable", *own.facts))[row] | (pairs.admitted == NEVER)
    undated |= loose.having("variable", "born", "died_at")[row]
    under_way = (pairs.admitted <= pairs.time) & (pairs.time < pairs.ended)
    # Hours since admission do not say which admission.
    unclear = ~lifelong & (of_row(undated | under_way | counted[row]) > 1)
    sure = lifelong[row] | undated & ~unclear[row]
    # A discharge from just before the stay would end it.
    of_another = loose.having("variable", *ENDINGS)[row] & (pairs.time <= pairs.admitted)
    timed = pairs[~sure & ~unclear[row] & ~of_another]
    # However long ago it began, what still runs at admission is part of the stay.
    until = np.where(loose.having("variable", *_RUNNING), loose["end"], NEVER)[timed.row]
    running = timed[(timed.time < timed.admitted) & (until > timed.admitted)].assign(early=True)
    chosen = pd.concat([pairs[sure], by_time(timed), running]).drop_duplicates(["row", "stay"])

    left = live & ~unclear & ~np.isin(np.arange(len(loose)), chosen.row)
    late = left & (of_row(stays.open.to_numpy()[stay] & (pairs.time > pairs.ended)) > 0)
    leave_out(report, "could belong to several stays", loose, unclear & live)
    leave_out(report, "over a day after the last row of a stay with no end", loose, late)
    leave_out(report, "belongs to no stay", loose, left & ~late)
    return chosen


def _dated(loose: Rows, stays: pd.DataFrame) -> Rows:
    """Times since admission become dates, where the patient's only stay has dates."""
    counted = loose.having("clock", "none")
    if not counted.any():
        return loose
    only = stays[~stays.patient_id.duplicated(keep=False) & stays.clock.isin(["local", "utc"])]
    stay = pd.Index(only.patient_id).get_indexer(pd.Index(loose["patient_id"].strings()))
    counted = counted & (stay >= 0)
    shift = np.zeros(len(loose), "int64")
    shift[counted] = only.admitted.to_numpy().view("int64")[stay[counted]] - _ORIGIN
    times = {name: np.where(loose[name] == NEVER, NEVER, loose[name] + shift) for name in TIMES}
    clock = loose["clock"].replaced(counted, Cells.of(only.clock).take(stay[counted]))
    return loose.assign(clock=clock, **times)


def _after_discharge(joined: Rows, stays: pd.DataFrame) -> tuple[Rows, np.ndarray]:
    """A date of death does not undo a discharge alive on that day. Tells which still would."""
    time, ended = joined["time"], stays.ended.to_numpy().view("int64")
    lived = (stays.outcome.eq("discharged") & ~stays.open).to_numpy()
    within = joined.having("variable", "died_at") & lived & (time != NEVER) & (time <= ended)
    that_day = within & (time == ended - ended % _DAY)
    return joined.assign(time=np.where(that_day, time + _DAY - 1, time)), within & ~that_day


def _said_already(joined: Rows, stated: Rows, own: Own) -> np.ndarray:
    """The facts that would overrule those of the stay's own tables, as a laboratory's ward."""
    names = (*FACTS, *own.facts)
    facts = stated.take(stated.having("variable", *names))
    said = set(facts["stay_id"].paired(facts["variable"])[1])
    said |= {(stay, _SETTLES[name]) for stay, name in said if name in _SETTLES}
    ends = facts["stay_id"].take(facts.having("variable", *ENDINGS) & (facts["time"] != NEVER))
    said |= {(stay, "ended") for stay in ends.compact().distinct}
    codes, pairs = joined["stay_id"].paired(joined["variable"])
    return np.array([pair in said for pair in pairs], bool)[codes]


def _by_event(spent: Rows, placed: Rows) -> Rows:
    """A retraction with no time goes to its patient's one stay that has a row with its id."""
    if not spent["event_id"].filled.any():
        return spent
    patients, stays = patients_of([placed]), defaultdict(list)
    for stay, event in placed["stay_id"].paired(placed["event_id"])[1]:
        stays[patients.get(stay), event].append(stay)
    codes, pairs = spent["patient_id"].paired(spent["event_id"])
    owners = Cells.of(stays[pair][0] if len(stays[pair]) == 1 else "" for pair in pairs).take(codes)
    by_id = spent["event_id"].filled & (spent["time"] == NEVER)
    return spent.assign(stay_id=owners.where(by_id, spent["stay_id"]))


def _windows(placed: Rows, own: Own) -> pd.DataFrame:
    """The stays, each `ended` when it takes no more rows. Those with no stated end are `open`."""
    stay, ids = numbered(placed["stay_id"])
    order = in_order(placed, stay)
    rows, stay = placed.take(order), stay[order]
    stays, timed = describe_stays(rows, stay, ids, own.facts), rows["time"] != NEVER
    endings = timed & rows.having("variable", *ENDINGS)
    measured = timed & ~rows.having("variable", *FACTS, *own.facts)
    last = np.full(len(ids), NEVER)
    np.maximum.at(last, stay[measured], rows["time"][measured])
    # One with no measurements of its own, as from a list of admissions, lasts until the next.
    following = stays.sort_values("admitted").groupby("patient_id").admitted.shift(-1).sort_index()
    until = following.to_numpy(TIME).view("int64")
    until = np.where(until == NEVER, _NO_END, until)
    # An end with only a date reads as midnight, but the stay went on into that day.
    ended = stays.ended.to_numpy().view("int64")
    bare = (stays.clock == "local").to_numpy() & (ended != NEVER) & (ended % _DAY == 0)
    day_end = np.minimum(ended + _DAY - 1, np.where(until > ended, until, _NO_END))
    ended = np.where(bare, day_end, ended)
    until = np.where(last == NEVER, until, np.maximum(last, np.minimum(last + _DAY, until)))
    is_open = ~np.isin(np.arange(len(ids)), stay[endings])
    return stays.assign(open=is_open, ended=np.where(is_open, until, ended).view(TIME))


def _admissions(stays: pd.DataFrame, rows: Rows) -> Rows:
    """A stay that begins at its first row must not move back to an earlier culture."""
    stated = rows["stay_id"].take(rows.having("variable", "admitted")).compact().distinct
    stays = stays[~stays.stay_id.isin(stated)].drop_duplicates("stay_id")
    return Rows.filled(
        len(stays),
        stay_id=Cells.of(stays.stay_id),
        variable=Cells.repeated("admitted", len(stays)),
        time=stays.admitted.to_numpy().view("int64"),
        clock=Cells.of(stays.clock),
    )
