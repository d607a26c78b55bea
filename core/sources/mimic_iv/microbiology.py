"""Cultures, stains and rapid tests. Many lack an admission id, so they join by patient and time."""

import numpy as np
import pandas as pd

from ...report import ImportReport
from ..cultures import NEGATIVE, OUTWEIGHED, cultures, findings, seen_in_stain
from ..raw import (
    CULTURE_TAKES,
    INFECTION_LOOK_BACK,
    SUSCEPTIBILITY_TAKES,
    by_patient,
    events_of,
    first_match,
    matches,
    only,
    relabelled,
)
from .items import ITEMS

_TO_END_OF_DAY = pd.Timedelta(days=1, seconds=-1)
_UNDESCRIBED = "Gram stain of a bottle with growth"
_kind_of = first_match(ITEMS["microbiology_tests"])


def culture_events(
    rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport
) -> list[pd.DataFrame]:
    rows = rows.assign(time=rows.time.fillna(rows.chartdate), undated=rows.time.isna())
    rows = by_patient(rows, stays, INFECTION_LOOK_BACK, report)
    reported = rows.known_at.fillna(rows.storedate + _TO_END_OF_DAY)
    test = rows.test_name.astype("str").fillna(rows.spec_type_desc.astype("str")).str.strip()
    rows = rows.assign(
        test=test,
        kind=relabelled(test, _kind_of).astype("str").fillna("culture"),
        specimen=rows.spec_type_desc.astype("str"),
        awaited=rows.test_name.notna() & reported.isna() & rows.comments.isna(),
        drug=rows.ab_name,
        verdict=rows.interpretation,
        known_at=reported.fillna(rows.time + CULTURE_TAKES),
        tested_at=reported.fillna(rows.time + SUSCEPTIBILITY_TAKES),
    )
    grown = rows[rows.kind.isin(["culture", "narrow_culture"])]
    found = rows.assign(text=_finding(rows)).drop(grown.index)
    report.leave_out("test that is no culture and found nothing", found.text.isna().sum())
    return [
        *cultures(_with_results(grown, report), report),
        findings(found.assign(convention="bedside")),
        *_further_specimens(rows, grown, stays),
    ]


def _with_results(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """With no organism, only the comment tells a cancelled or mixed culture from a negative one."""
    told = relabelled(rows.comments, first_match(ITEMS["culture_comments"])).astype("str")
    organism = rows.org_name.astype("str").fillna(told)
    organism = organism.mask(organism.isna() & ~rows.awaited, NEGATIVE)
    # That no fungus grew does not make a specimen negative, so such a culture is named for itself.
    together = (rows.kind == "culture").groupby([rows.stay, rows.time, rows.specimen], dropna=False)
    general = together.transform("any") | (rows.test == rows.specimen)
    specimen = rows.specimen.where(general, rows.specimen + ", " + rows.test)
    beside = (
        general & (rows.kind != "culture") & (rows.test != rows.specimen) & rows.org_name.isna()
    )
    return only(rows.assign(organism=organism, specimen=specimen), ~beside, OUTWEIGHED, report)


def _finding(rows: pd.DataFrame) -> pd.Series:
    """A bottle is stained only once something grows in it, even where the wording is withheld."""
    seen = relabelled(rows.comments, seen_in_stain).astype("str").where(rows.kind == "stain")
    withheld = rows.comments.isna() | (rows.comments == "___")
    seen = seen.mask(withheld & (rows.kind == "stain") & matches(rows.test, "bottle"), _UNDESCRIBED)
    named = rows.org_name.astype("str").mask(matches(rows.org_name, "^(cancell?ed|negative)"))
    return named.mask(named == "POSITIVE", rows.test + " positive").fillna(seen)


def _further_specimens(
    rows: pd.DataFrame, grown: pd.DataFrame, stays: pd.DataFrame
) -> list[pd.DataFrame]:
    """To mimic-code any specimen is a culture, and one without an hour stands all that day."""
    uncultured = (
        pd.concat([grown, rows]).drop_duplicates(["stay", "time"]).index.difference(grown.index)
    )
    whole_day = rows[rows.undated].drop_duplicates(["stay", "time"])
    last_second = np.minimum(
        whole_day.time + _TO_END_OF_DAY, stays.closes.to_numpy()[whole_day.stay]
    )
    return [
        events_of(
            part[["stay_id", "time"]],
            variable="other_culture",
            text="pending",
            convention="mimic-code",
        )
        for part in (rows.loc[uncultured], whole_day.assign(time=last_second))
    ]
