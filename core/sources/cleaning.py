"""The one way from a reader's rows to a cohort: units, ranges and words are settled here.

Raw events have `stay_id`, `variable` (a name in the dictionary) and `time`, and any of `value`
(a number), `unit`, `text`, `comparator`, `known_at`, `end`, `detail`, `convention`, `row` (its
place in the file, for the report's examples), and `route`, `specimen` and `concentration` as the
source wrote them.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arrays import text_column
from ..concepts.own import NOTHING_OWN, Own
from ..concepts.units import HOURLY_PER_KG
from ..concepts.variables import VARIABLES, label_of
from ..errors import AtlasError
from ..records import Cohort
from ..report import EXAMPLES_KEPT, ImportReport
from .body_size import doubtful_sizes
from .event_checks import LONGEST_STAY_DAYS as LONGEST_STAY_DAYS
from .event_checks import check_events, groups
from .volumes import flows_as_volumes, spread_volumes

_SAID = ("value", "text", "unit", "specimen", "route")
_QUOTED = ("row", "stay_id", "variable", *_SAID)


def clean(stays: pd.DataFrame, raw: pd.DataFrame, report: ImportReport) -> Cohort:
    """A cohort of the rows that can be trusted; the others are counted in the report."""
    raw = raw.reset_index(drop=True)
    events, reasons = check_events(raw)
    listed = events.stay_id.isin(stays.stay_id.astype("str")).to_numpy()
    report.leave_out("stay not listed", (~listed).sum(), _examples(raw, np.flatnonzero(~listed)))
    _report_faults(raw[listed & reasons.notna().to_numpy()], reasons, report)
    usable = listed & reasons.isna().to_numpy()
    return assemble(stays, events, report, usable)


def assemble(
    stays: pd.DataFrame,
    events: pd.DataFrame,
    report: ImportReport,
    usable: np.ndarray | None = None,
    own: Own = NOTHING_OWN,
) -> Cohort:
    """A cohort of the rows that `check_events` has passed: all of them, or those `usable`."""
    usable = np.ones(len(events), bool) if usable is None else usable
    usable = usable & ~_stray_sizes(events, usable, stays, report)
    events = flows_as_volumes(events, usable, stays)
    weightless = usable & (text_column(events, "detail") == HOURLY_PER_KG)
    report.leave_out("flow per kilogram, but no weight", int(weightless.sum()))
    usable = usable & ~weightless
    for name, count in events.variable.array[usable].value_counts().items():
        if count:
            report.keep(str(name), count)
    cohort = Cohort.of(stays, spread_volumes(events, usable, stays), own=own)
    _refuse_endless_stays(cohort)
    report.stays += len(cohort)
    return cohort


def reason_for(reason: str, name: str, own: Own = NOTHING_OWN) -> str:
    """A reason as the report gives it, with the variable's label."""
    return f"{reason} ({own.label(name)})" if name else reason


def _stray_sizes(
    events: pd.DataFrame, usable: np.ndarray, stays: pd.DataFrame, report: ImportReport
) -> np.ndarray:
    stray = usable & events.variable.array.isin(["weight", "height"])
    if stray.any():
        stray[stray] = doubtful_sizes(events[stray], stays)
    if stray.any():
        _report_faults(events[stray], pd.Series("doubtful value", events.index[stray]), report)
        for row in events[stray].itertuples():
            report.doubted.setdefault(str(row.stay_id), {})[row.variable] = float(row.value)
    return stray


def _report_faults(faulty: pd.DataFrame, reasons: pd.Series, report: ImportReport) -> None:
    if faulty.empty:
        return
    why = reasons[faulty.index].astype("str")
    names = faulty.variable.astype("str").fillna("")
    # Unknown names share one entry, so that a file of them cannot swell the report.
    labels = names.map({name: reason_for("", name) for name in names.unique()})
    why = why.where(why == "unknown variable", why + labels)
    for reason, rows in groups(pd.Categorical(why)):
        varied = (
            rows[~names.take(rows).duplicated().to_numpy()]
            if reason == "unknown variable"
            else rows
        )
        report.leave_out(reason, len(rows), _examples(faulty, varied))


def _examples(raw: pd.DataFrame, rows: np.ndarray) -> Iterator[str]:
    if not len(rows):
        return
    columns = {name: raw[name].array for name in _QUOTED if name in raw}
    for at in rows[:EXAMPLES_KEPT].tolist():
        row = {name: column[at] for name, column in columns.items()}
        place = f"row {row['row']}" if "row" in row else f"stay {row['stay_id']}"
        name = label_of(row["variable"]) if row["variable"] in VARIABLES else row["variable"]
        parts = (name, *map(row.get, _SAID))
        words = (f"{p:g}" if isinstance(p, float) else str(p) for p in parts if pd.notna(p))
        yield f"{place}: {' '.join(words)}"[:160]


def _refuse_endless_stays(cohort: Cohort) -> None:
    admitted, last = cohort.stays.admitted.to_numpy(), cohort.last_moments()
    for row in np.flatnonzero(last - admitted > np.timedelta64(LONGEST_STAY_DAYS, "D"))[:1]:
        raise AtlasError(
            f"Stay {cohort.stays.stay_id[row]!r} runs from {admitted[row]} to {last[row]}, past "
            f"the limit of {LONGEST_STAY_DAYS} days. Look for a mistyped year or a reused id."
        )
