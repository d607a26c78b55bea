"""A table that names only patients joins the stays that the other tables give them."""

from collections.abc import Iterable, Mapping
from datetime import tzinfo

import numpy as np
import pandas as pd

from ...concepts.facts import FACTS
from ...concepts.own import Own
from ...records import TIME
from ...report import ImportReport
from ..cells import Cells
from .assembly import leave_out, numbered, on_one_clock
from .episodes import ENDINGS
from .patients import by_time, candidates
from .revisions import in_order
from .rows import Rows
from .stays import describe_stays
from .times import NEVER

_DAY = 86400
_NO_END = np.iinfo("int64").max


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


def joined_by_patient(rows: Rows, zone: tzinfo | None, report: ImportReport, own: Own) -> Rows:
    """Gives each row of whole patients its stay, or leaves it out."""
    stay_ids = rows["stay_id"]
    rows = on_one_clock(rows.assign(stay_id=whose(rows, patients_of([rows]))), zone)
    rows = rows.assign(stay_id=stay_ids)
    placed, loose = rows.take(stay_ids.filled), rows.take(~stay_ids.filled)
    stays = _windows(placed, own)
    pairs = candidates(loose, stays)
    row, stay = pairs.row.to_numpy(), pairs.stay.to_numpy()

    def of_row(holds: np.ndarray | pd.Series) -> np.ndarray:
        return np.bincount(row[np.asarray(holds)], minlength=len(loose))

    timeless = loose["time"] == NEVER
    lifelong = loose.having("variable", "born", "died_at") | timeless & loose.having(
        "variable", "sex"
    )
    # A study's own time, such as that of randomisation, may well lie outside its stay.
    undated = (timeless | loose.having("variable", *own.facts))[row] | (pairs.admitted == NEVER)
    under_way = (pairs.admitted <= pairs.time) & (pairs.time < pairs.ended)
    # Hours since admission do not say which admission.
    unclear = ~lifelong & (of_row(undated | under_way | loose.having("clock", "none")[row]) > 1)
    sure = lifelong[row] | undated & ~unclear[row]
    # A discharge from just before the stay would end it.
    of_another = loose.having("variable", *ENDINGS)[row] & (pairs.time <= pairs.admitted)
    chosen = pd.concat([pairs[sure], by_time(pairs[~sure & ~unclear[row] & ~of_another])])

    left = ~unclear & ~np.isin(np.arange(len(loose)), chosen.row)
    late = left & (of_row(stays.open.to_numpy()[stay] & (pairs.time > pairs.ended)) > 0)
    leave_out(report, "could belong to several stays", loose, unclear)
    leave_out(report, "over a day after the last row of a stay with no end", loose, late)
    leave_out(report, "belongs to no stay", loose, left & ~late)
    owners = Cells.of(stays.stay_id).take(chosen.stay.to_numpy())
    rows = Rows.stacked([placed, loose.take(chosen.row.to_numpy()).assign(stay_id=owners)])
    return Rows.stacked([rows, _admissions(stays.iloc[chosen.stay[chosen.early.eq(True)]], rows)])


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
    until = np.where(last == NEVER, until, np.maximum(last, np.minimum(last + _DAY, until)))
    is_open = ~np.isin(np.arange(len(ids)), stay[endings])
    return stays.assign(open=is_open, ended=np.where(is_open, until.view(TIME), stays.ended))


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
