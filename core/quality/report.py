"""A unit's report for one period and ward."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pandas as pd

from ..access.roles import NO_WARD, ward_key
from ..errors import AtlasError
from ..export import jsonable
from ..scores.bundle import MEASURES
from ..wording import counted, listed
from . import sums
from .calendar import day_named, month_name, months_in
from .figures import Figure
from .ledger import Ledger

NOTICE = (
    "This is no official submission: it follows SEP-1, NHSN and CLSI M39 from structured data "
    "alone, and nobody has reviewed the charts."
)
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Report:
    scope: str
    """Which ward and period, in words."""
    no_months: str
    """Why the report is of the whole period alone, or nothing."""
    admissions: int
    figures: dict[str, Figure]
    """By key: episodes, the bundle's measures, deaths, therapy and narrowing."""
    drugs: list[Figure]
    antibiogram: dict[str, list[Figure]]
    isolates: dict[str, int]
    """By species, how many patients had a tested isolate."""
    simulated: bool
    cases: pd.DataFrame = field(repr=False)
    """Each missed one, the latest first: `stay_id`, `ward`, `month`, `key`, `hour`, `reason`."""

    def as_json(self) -> dict[str, Any]:
        """What `sepsis-atlas quality` prints. It names no patient."""
        others = {key: one.as_json() for key, one in self.figures.items() if key not in MEASURES}
        antibiogram = [
            {
                "species": species,
                "drug": one.key,
                "susceptible": one.whole.count,
                "tested": int(one.whole.total),
                "too_few": (few := one.whole.total < sums.FEWEST_ISOLATES),
                **{
                    n: None if few else one.as_json(parts=False)[n]
                    for n in ("value", "low", "high")
                },
            }
            for species, figures in self.antibiogram.items()
            for one in figures
        ]
        found = {
            "scope": self.scope,
            "notice": NOTICE,
            "no_months": self.no_months or None,
            "simulated": self.simulated,
            "admissions": self.admissions,
            "measures": [self.figures[key].as_json() for key in MEASURES],
            **others,
            "drugs": [one.as_json(parts=False) for one in self.drugs],
            "antibiogram": antibiogram,
        }
        return jsonable(found)


def wards_of(ledger: Ledger) -> list[str]:
    return sorted(ledger.stays.ward.unique(), key=str.casefold)


def why_no_months(ledger: Ledger) -> str:
    """Nothing, if most stays have real dates."""
    faults = ledger.stays.date_fault
    return str(faults[faults != ""].mode().iloc[0]) if (faults != "").mean() > 0.5 else ""


def months_of(ledger: Ledger) -> list[str]:
    """Those in which anyone was in the unit."""
    if why_no_months(ledger):
        return []
    days = ledger.present.day[(ledger.stays.date_fault == "").to_numpy()[ledger.present.stay]]
    return months_in(days)[1].tolist()


def report_of(
    ledger: Ledger,
    start: str | date | None = None,
    end: str | date | None = None,
    ward: str | None = None,
) -> Report:
    """From the day or month `start` to the end of `end`."""
    first, last, fault = day_named(start), day_named(end, last=True), why_no_months(ledger)
    if fault and (first or last):
        raise AtlasError(f"{fault}. So no period can be chosen: ask for the report without one.")
    if first and last and first > last:
        raise AtlasError(f"The period ends on {last}, before it begins on {first}.")
    wards = wards_of(ledger)
    if ward:
        if not (same := [name for name in wards if ward_key(name) == ward_key(ward)]):
            raise AtlasError(f"No stay is in the ward {ward!r}. There are: {listed(wards[:20])}.")
        ledger, wards = ledger.of_stays(ledger.stays.ward == same[0]), same
    dated = (ledger.stays.date_fault == "").to_numpy() & (not fault)
    days = ((first or date.min) - _EPOCH).days, ((last or date.max) - _EPOCH).days
    period = sums.Period(ledger, days if first or last else None, dated)
    *bundle, narrowed = sums.measures(period)
    therapy, *drugs = sums.therapy(period)
    figures = [sums.episodes(period), *bundle, *sums.deaths(period), therapy, narrowed]
    cases = period.rows("verdicts").query("status == 'missed'")
    cases = cases.sort_values(["day", "stay"], ascending=False, kind="stable")
    cases = cases.assign(stay_id=ledger.stays.stay_id.array.take(cases.stay.to_numpy()))
    months = [] if fault else months_of(ledger)
    scope = f"{_wards_in_words(wards)}, {_period_in_words(first, last, months)}"
    if not fault and not dated.all():
        scope += f" ({counted(int((~dated).sum()), 'stay')} without real dates in no month)"
    return Report(
        scope,
        fault and f"{fault}. The report is therefore of the whole period, with no run charts.",
        len(period.rows("stays")),
        {one.key: one for one in figures},
        drugs,
        *sums.antibiogram(period),
        ledger.simulated,
        cases[["stay_id", "ward", "month", "key", "hour", "reason"]].reset_index(drop=True),
    )


def _wards_in_words(wards: list[str]) -> str:
    if wards == [NO_WARD]:
        return "All stays"
    return listed(wards) if len(wards) < 4 else f"All {len(wards)} wards"


def _period_in_words(first: date | None, last: date | None, months: list[str]) -> str:
    """Where none was asked for, the record's own ends are given only by their month."""
    start, end = (month_name(months[0]), month_name(months[-1])) if months else ("", "")
    if first:
        start = f"{first.day} " * (first.day > 1) + f"{first:%b %Y}"
    if last:
        end = (
            f"{last.day} " * (last != day_named(last.isoformat()[:7], last=True)) + f"{last:%b %Y}"
        )
    if (first is None) != (last is None):
        return f"from {start}" if first else f"until the end of {end}"
    return " to ".join(dict.fromkeys(filter(None, (start, end)))) or "the whole period"
