"""Antibiotics as ordered and as given, and drugs for delirium. They join by patient and time."""

import numpy as np
import pandas as pd

from ...concepts.antibiotics import find_antibiotic
from ...concepts.routes import acts_locally, find_route
from ...report import ImportReport
from ..raw import INFECTION_LOOK_BACK, by_patient, events_of, first_match, matches, only, relabelled
from ..supports import delirium_doses, treats_delirium
from .items import ITEMS, named

_SAME_DOSE_WITHIN = pd.Timedelta(hours=3)
_THEIRS = ITEMS["mimic_code"]
_in_their_list = first_match({"yes": "|".join(_THEIRS["antibiotics"])})


def is_ordered_antibiotic(drug: str) -> bool:
    return bool(find_antibiotic(drug) or _in_their_list(drug))


def is_charted_drug(drug: str) -> bool:
    return bool(find_antibiotic(drug)) or treats_delirium(drug)


def antibiotic_orders(
    rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport
) -> list[pd.DataFrame]:
    """mimic-code has its own list of drugs and routes, and takes a withdrawn order too."""
    rows = by_patient(rows, stays, INFECTION_LOOK_BACK, report)
    stay = stays.iloc[rows.stay].reset_index(drop=True)
    theirs = relabelled(rows.drug, _in_their_list).notna()
    theirs &= (rows.time >= stay.admitted) & (rows.time < stay.ended)
    local_form = matches(rows.drug, _THEIRS["local_form"])
    theirs &= ~matches(rows.route, _THEIRS["local_route"]) & ~local_form

    withdrawn = rows.end < rows.time
    local = _local(rows.route) | _local(rows.drug) | local_form
    ours = relabelled(rows.drug, find_antibiotic).notna() & ~withdrawn & ~local
    rows = rows.assign(
        variable="antibiotic_order",
        text=rows.drug,
        end=rows.end.mask(withdrawn),
        convention=pd.Series(np.where(ours, "bedside", "mimic-code")).mask(ours & theirs),
    )
    return [events_of(only(rows, ours | theirs, "withdrawn or local order", report, rows.drug))]


def charted_doses(
    charted: pd.DataFrame,
    stays: pd.DataFrame,
    report: ImportReport,
    inputevents: pd.DataFrame,
    prescriptions: pd.DataFrame,
) -> list[pd.DataFrame]:
    """From the hospital's drug chart, and from the unit's inputs where it lacks the dose."""
    given = matches(charted.event_txt, ITEMS["drug_chart"]["given"])
    charted = only(charted, given, "not charted as given", report, charted.event_txt)
    routes = prescriptions.dropna(subset=["pharmacy_id", "route"]).drop_duplicates("pharmacy_id")
    charted = charted.assign(
        text=charted.medication.astype("str"),
        route=charted.pharmacy_id.map(routes.set_index("pharmacy_id").route.astype("str")),
    )
    charted = by_patient(charted, stays, INFECTION_LOOK_BACK, report)
    antibiotic = relabelled(charted.text, find_antibiotic).notna()

    infused = infused_doses(inputevents, stays, report)
    again = _charted_too(infused, charted[antibiotic])
    infused = only(infused, ~again, "dose that the drug chart has too", report)
    return [
        dose_events(charted[antibiotic]),
        dose_events(infused),
        delirium_doses(charted[~antibiotic]),
    ]


def infused_doses(inputs: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    drug = named(inputs.itemid, ITEMS["antibiotic"])
    rows = inputs[drug.notna()]
    route = np.where(matches(rows.ordercategoryname, "non iv"), "enteral", "intravenous")
    rows = rows[["subject_id", "time"]].assign(text=drug.dropna().astype("str"), route=route)
    return by_patient(rows, stays, INFECTION_LOOK_BACK, report)


def dose_events(rows: pd.DataFrame) -> pd.DataFrame:
    return events_of(rows, variable="antibiotic", convention="bedside")


def _charted_too(infused: pd.DataFrame, charted: pd.DataFrame) -> np.ndarray:
    """Vancomycin is often given by two routes at once, so a known route must agree."""

    def described(rows: pd.DataFrame) -> pd.DataFrame:
        route = relabelled(rows.route.astype("str").fillna(rows.text), find_route).astype("str")
        return rows[["stay", "time"]].assign(
            drug=relabelled(rows.text, find_antibiotic).astype("str"),
            in_vein=(route == "intravenous").astype("float64").where(route.notna()),
        )

    pairs = described(infused).reset_index().merge(described(charted), on=["stay", "drug"])
    same = (pairs.time_x - pairs.time_y).abs() <= _SAME_DOSE_WITHIN
    same &= (pairs.in_vein_x == pairs.in_vein_y) | pairs.in_vein_y.isna()
    return infused.index.isin(pairs["index"][same])


def _local(texts: pd.Series) -> pd.Series:
    return relabelled(texts, lambda text: text if acts_locally(text) else None).notna()
