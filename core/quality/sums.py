"""The figures of one period, added up from a ledger."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..scores.bundle import MEASURES
from ..wording import capital, counted, percent
from .calendar import ABSENT, months_in
from .figures import Figure
from .isolates import UNIDENTIFIED, first_isolates
from .ledger import Ledger
from .narrowing import NARROWED

FEWEST_ISOLATES = 30
"""CLSI M39 gives no share for fewer."""
_NO_DRUGS = "The admission's source records no antibiotics"
_UNSCORED = "The admission had antibiotics, but no organ was assessed"
_SEPSIS_DEATHS = (
    "By the same model as for all stays. It knows who had sepsis, so over the whole record this "
    "ratio too is near 1 by construction."
)
_NARROWING = (
    "Each stay's first final culture result that came while antibacterials ran. Met: 72 h later "
    "they were stopped, fewer or narrower, and neither more nor broader. Not narrowing is often "
    "right. Where a database does not time its results, as eICU, they are put 48 to 72 h after the "
    "sample."
)


@dataclass(frozen=True, eq=False)
class Period:
    """A ledger's rows within some days, each with its `month`, `ward` and `stay_id`."""

    ledger: Ledger
    days: tuple[float, float] | None
    """The first and the last. None is the whole record, with any stay that has no real dates."""
    dated: np.ndarray
    """For each stay, whether its rows have a month."""
    _rows: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def rows(self, table: str) -> pd.DataFrame:
        if table not in self._rows:
            self._rows[table] = self._within(table)
        return self._rows[table]

    def _within(self, table: str) -> pd.DataFrame:
        rows = getattr(self.ledger, table)
        rows = rows.assign(stay=np.arange(len(rows))) if table == "stays" else rows
        kept = ~rows["repeat"].to_numpy() if "repeat" in rows else np.ones(len(rows), bool)
        if self.days:
            kept &= self.dated[rows.stay] & rows.day.between(*self.days).to_numpy()
        rows = rows[kept]
        stay, (codes, names) = rows.stay.to_numpy(), months_in(rows.day)
        return rows.assign(
            month=pd.Categorical.from_codes(np.where(self.dated[stay], codes, -1), names),
            ward=self._wards.take(stay),
        )

    @cached_property
    def _wards(self) -> pd.Categorical:
        return pd.Categorical(self.ledger.stays.ward)

    @cached_property
    def unseen(self) -> dict[str, int]:
        """The admissions in which no sepsis could have been found, by the reason."""
        stays = self.rows("stays")
        counts = {_NO_DRUGS: (~stays.shows_drugs).sum(), _UNSCORED: stays.unscored.sum()}
        return {cause: int(count) for cause, count in counts.items() if count}

    @cached_property
    def blind(self) -> dict[str, int]:
        """`unseen`, if that is every admission."""
        return self.unseen if sum(self.unseen.values()) == len(self.rows("stays")) else {}

    @property
    def drugless(self) -> dict[str, int]:
        return {cause: count for cause, count in self.unseen.items() if cause == _NO_DRUGS}


def episodes(period: Period) -> Figure:
    found, stays = period.rows("episodes"), period.rows("stays")
    judged = stays[stays.shows_drugs & ~stays.unscored]
    rows = [found.assign(count=1, total=0), judged.assign(count=0, total=1)]
    rows = [
        one[["stay", "month", "ward", "count", "total"]].astype({"month": "str"}) for one in rows
    ]
    facts = {
        "by_antibiotics_only": int((found.definition == "antibiotics_only").sum()),
        "without_time_zero": int((found.status == "no_time_zero").sum()),
        "comfort_care": int((found.status == "comfort_care").sum()),
    }
    note = (
        "By Sepsis-3 (bedside), in the month of time zero. That needs an antibiotic, so a patient "
        "who never had one is in none of the measures."
    )
    if by_drugs := facts["by_antibiotics_only"]:
        note += f" {by_drugs:,} are by antibiotics only, as their hospital records no cultures."
    note += (
        f" Left out of the measures: {facts['without_time_zero']:,} with no time zero, and "
        f"{facts['comfort_care']:,} in comfort care."
    )
    title = "Sepsis episodes per 100 admissions"
    return Figure("episodes", title, "episodes", pd.concat(rows), note, period.unseen, 0, facts)


def measures(period: Period) -> Iterator[Figure]:
    """The bundle's, and then narrowing."""
    verdicts, stays = period.rows("verdicts"), period.rows("stays")
    untimed, blind = period.rows("episodes").status == "no_time_zero", period.blind
    if len(untimed) and untimed.all():
        blind = {"The episode has no time zero": len(untimed)}
    for key, measure in MEASURES.items():
        note = f"Eligible: {_lower(measure.eligible)}. Met: {_lower(measure.met)}."
        yield _share(key, measure.label, verdicts[verdicts.key == key], note, blind)
    blind = {} if stays.shows_drugs.any() else period.drugless
    if len(stays) and not stays.shows_cultures.any():
        blind = {"The admission's source records no cultures": len(stays)}
    title = "Narrowed or stopped within 72 h of a result"
    yield _share(NARROWED, title, verdicts[verdicts.key == NARROWED], _NARROWING, blind)


def deaths(period: Period) -> Iterator[Figure]:
    """Among stays with sepsis, and among all."""
    stays, title = period.rows("stays"), "Deaths observed over expected"
    for key, whom, rows, note, blind in (
        ("sepsis_deaths", "with sepsis", stays[stays.septic], _SEPSIS_DEATHS, period.blind),
        ("deaths", "all stays", stays, period.ledger.death_model, {}),
    ):
        known = rows[rows.expected.notna()]
        lacking = "No outcome yet, no first-day SOFA, or a death that counts at a later stay"
        if period.ledger.stays.expected.isna().all():
            lacking = "There are too few outcomes for a model"
        unjudged = {lacking: len(rows) - len(known)} if len(known) < len(rows) else {}
        known = known.assign(count=known.died, total=known.expected)
        yield Figure(key, f"{title}, {whom}", "deaths", known, note, unjudged or blind)


def therapy(period: Period) -> list[Figure]:
    """All drugs together, and then each, the most used first."""
    present, given = period.rows("present"), period.rows("therapy")
    stays = period.ledger.stays
    present = present[stays.shows_drugs.to_numpy()[present.stay]]
    keys = ["stay", "month", "ward"]
    days = present.groupby(keys, observed=True, dropna=False).size().reset_index(name="total")
    place = given[keys].merge(days.reset_index(), how="left")["index"].to_numpy("int64")

    def figure(key: str, title: str, chosen: np.ndarray) -> Figure:
        count = np.bincount(place[chosen], minlength=len(days)).astype("int32")
        return Figure(key, title, "days", days.assign(count=count))

    note = (
        "A day of therapy is a calendar day on which a systemic antibacterial or antifungal was "
        "given in the unit, counted for each drug. Any part of a day in the unit is a patient-day."
    )
    if ordered := int(given.ordered.sum()):
        note += (
            f" {percent(ordered / len(given))} of these days rest on an order, with no dose on "
            "record. An order with no end counts for one day."
        )
    if (stays.date_fault == ABSENT).any():
        note += " Without dates, a day is 24 h from admission."
    whole = figure("therapy", "Days of therapy per 1,000 patient-days", np.arange(len(given)))
    used = sorted(given.groupby("drug").indices.items(), key=lambda pair: -len(pair[1]))
    return [
        replace(whole, note=note, unjudged=period.drugless, facts={"ordered": ordered}),
        *(figure(str(drug), capital(str(drug)), np.asarray(rows)) for drug, rows in used),
    ]


def antibiogram(period: Period) -> tuple[dict[str, list[Figure]], dict[str, int]]:
    """For each species, the commonest first, its share susceptible to each drug; its isolates."""
    tests, stays = period.rows("tests"), period.ledger.stays
    tests = first_isolates(tests.assign(patient=pd.factorize(stays.patient_id)[0][tests.stay]))
    isolates = (
        tests.groupby("species").patient.nunique().sort_values(ascending=False, kind="stable")
    )
    tests = tests.assign(count=tests.susceptible, total=1)
    found = {
        str(species): [
            Figure(str(drug), f"{species} susceptible to {drug}", "share", rows)
            for drug, rows in tests[tests.species == species].groupby("drug")
        ]
        for species in isolates.index.drop(UNIDENTIFIED, errors="ignore")
    }
    return found, {str(species): int(count) for species, count in isolates.items()}


def _share(key: str, title: str, rows: pd.DataFrame, note: str, blind: dict[str, int]) -> Figure:
    judged = rows[rows.status.isin(["met", "missed"])]
    judged = judged.assign(count=judged.status == "met", total=1)
    causes = rows.reason[rows.status == "cannot_be_judged"].value_counts()
    facts = {name: int(judged[name].sum()) for name in ("ordered", "partly_unseen")}
    if facts["ordered"]:
        note += f" By an order, with no dose on record: {counted(facts['ordered'], 'episode')}."
    if facts["partly_unseen"]:
        note += (
            f" For {facts['partly_unseen']:,} of those missed, the window opens before admission "
            "and nothing of the kind is on record from then, so the true share may be higher."
        )
    unjudged = {str(cause): int(count) for cause, count in causes.items()} or blind
    due = int((rows.status == "due").sum())
    return Figure(key, title, "share", judged, note, unjudged, due, facts)


def _lower(words: str) -> str:
    return words[:1].lower() + words[1:]
