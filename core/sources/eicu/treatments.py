"""eICU's drugs, cultures, supports and care plans. Rows arrive with `stay_id` and `time`."""

import re

import numpy as np
import pandas as pd

from ...concepts.antibiotics import find_antibiotic
from ...records import CONTINUOUS, ROOM_AIR
from ...report import ImportReport
from ..cultures import cultures
from ..raw import (
    CULTURE_TAKES,
    SUSCEPTIBILITY_TAKES,
    UNUSED,
    events_of,
    first_match,
    held_until_next,
    matches,
    numbers_in,
    only,
    relabelled,
    used,
)
from ..supports import INFUSION_HOLDS, care_limits, delirium_doses, rates, sedation, treats_delirium
from .items import ITEMS, at

LISTED_SUPPORT_HOLDS = pd.Timedelta(hours=24)
"""The list of treatments is renewed with each day's note."""

_LISTED = "ongoing"
_UNNAMED_ANTIBIOTIC, _UNNAMED_VASOPRESSOR = "unnamed antibiotic", "unnamed_vasopressor"
_VASOPRESSORS = ["norepinephrine", "epinephrine", "dopamine", "phenylephrine", "vasopressin"]
_ANTIBIOTIC_CLASS = 19
_NO_COVER_CODES = [4074, 20401]  # sulfasalazine and rifaximin, which stay in the gut
_DRUG_OF_CODE = {code: drug for drug, codes in ITEMS["antibiotic_codes"].items() for code in codes}
_SUPPORTS = [ROOM_AIR, "oxygen", "high_flow", "noninvasive", "invasive"]
_MIXTURE = re.compile(r"(\d+(?:\.\d+)? (?:mg|units))\b.*?(\d+ ml)\b", re.IGNORECASE)


def infusions(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    variable = relabelled(rows.drugname, first_match(ITEMS["infusions"]))
    rows = used(rows.assign(variable=variable), variable.notna(), "infusiondrug", report)
    rate, pump = (_numbers(rows[name]) for name in ("drugrate", "infusionrate"))
    unit = relabelled(rows.drugname, _closing_unit).astype("str").mask(rate.isna(), "ml/hr")
    rows = rows.assign(value=rate.fillna(pump), unit=unit)
    rows = only(rows, rows.value.notna(), "no usable value (infusion)", report)
    rows = rows.assign(end=held_until_next(rows, ["stay_id", "drugname"], INFUSION_HOLDS))
    sedative = rows.variable == "sedated"
    return [sedation(rows[sedative], report), rates(_dosed(rows[~sedative]), report)]


def orders(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    named = relabelled(rows.drugname, find_antibiotic).astype("str")
    coded = rows.drughiclseqno.map(_DRUG_OF_CODE).astype("str")
    of_the_class = (rows.gtc == _ANTIBIOTIC_CLASS) & ~rows.drughiclseqno.isin(_NO_COVER_CODES)
    coded = coded.mask(coded.isna() & of_the_class, _UNNAMED_ANTIBIOTIC)
    # A name cut short can hide the second half of a combination, which the code still tells.
    drug = named.mask(rows.drugname.isna() | (coded.str.partition("-").get(0) == named), coded)
    text = drug.mask(drug == named, rows.drugname.astype("str"))
    calming = relabelled(
        rows.drugname, lambda name: name if treats_delirium(name) else None
    ).notna()
    wanted = drug.notna() | calming & (rows.prn != "Yes")
    rows = used(rows.assign(text=text, route=rows.routeadmin), wanted, "medication", report)
    rows = only(rows, rows.drugordercancelled != "Yes", "cancelled order", report)
    # An offset of 0 stands for a missing start or stop.
    ordered = at(rows.drugorderoffset)
    start = rows.time.mask(rows.drugstartoffset == 0).fillna(ordered)
    stop = at(rows.drugstopoffset.mask(rows.drugstopoffset == 0))
    once = matches(rows.frequency, r"once|\bone\b|x ?1\b|1 ?x|pyxis|stk|stat|on ?call")
    rows = rows.assign(time=start, end=stop.where((stop > start) & ~once), known_at=ordered)
    antibiotic = rows.text.notna()
    return [
        events_of(rows[antibiotic], variable="antibiotic_order"),
        delirium_doses(rows[~antibiotic]),
    ]


def microbiology(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    rows = rows.assign(
        specimen=rows.culturesite,
        organism=rows.organism.astype("str").replace("Other", "Unnamed organism"),
        drug=rows.antibiotic.where(rows.antibiotic != "Other"),
        verdict=rows.sensitivitylevel,
        known_at=rows.time + CULTURE_TAKES,
        tested_at=rows.time + SUSCEPTIBILITY_TAKES,
    )
    return cultures(rows, report)


def listed_treatments(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    variable = relabelled(rows.treatmentstring, first_match(ITEMS["treatment"]))
    drug = relabelled(rows.treatmentstring, lambda path: find_antibiotic(path.rpartition("|")[2]))
    rows = used(rows.assign(variable=variable), variable.notna(), "treatment", report)
    culture = rows.variable.isin(["blood_culture", "other_culture"])
    again = rows.sort_values("time").duplicated(["stay_id", "treatmentstring"]).reindex(rows.index)
    rows = only(rows, ~(culture & again), "culture listed again", report)
    sent, ordered = rows[culture[rows.index]], rows[rows.variable == "antibiotic_order"]
    running = rows[rows.variable.isin(["dialysis", "mechanical_support", "ecmo"])]
    infused = rows[rows.variable.isin([*ITEMS["infusions"], _UNNAMED_VASOPRESSOR])]
    specimen = relabelled(sent.treatmentstring, lambda p: p.partition("|cultures|")[2] or None)
    mark = relabelled(running.treatmentstring, first_match({CONTINUOUS: "C [AV] V H"}))
    return [
        events_of(sent, text="pending", detail=specimen),
        events_of(ordered, text=drug[ordered.index].astype("str").fillna(_UNNAMED_ANTIBIOTIC)),
        events_of(running, text="yes", detail=mark, end=running.time + LISTED_SUPPORT_HOLDS),
        events_of(infused, text=_LISTED, end=infused.time + INFUSION_HOLDS),
        delirium_doses(rows[rows.variable == "delirium_drug"]),
    ]


def care_plans(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    support = relabelled(rows.cplitemvalue, first_match(ITEMS["care_plan"]))
    limit = relabelled(rows.cplitemvalue, first_match(ITEMS["care_limits"]))
    report.leave_out(f"{UNUSED} (careplangeneral)", (support.isna() & limit.isna()).sum())
    return [
        events_of(rows[support.notna()], variable="ventilation", text=support),
        *care_limits(rows[limit.notna()].assign(limit=limit.dropna())),
    ]


def airways(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    return [events_of(rows, variable="ventilation", text="invasive")]


def reconcile_ventilation(raw: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """Four tables speak of ventilation. At one moment, the most support counts.

    A care plan's "spontaneous" ends ventilation, but does not say that there is no oxygen.
    """
    said = raw[(raw.variable == "ventilation") & raw.text.notna()]
    said = said.assign(rank=pd.Index(_SUPPORTS).get_indexer(pd.Index(said.text)))
    said = said.sort_values(["stay_id", "time", "rank"])
    chosen = said.drop_duplicates(["stay_id", "time"], keep="last")
    following = chosen.groupby("stay_id")[["time", "rank"]].shift(-1)
    weaned = chosen.text.isin(["invasive", "noninvasive"]) & (following["rank"] < 0)
    end = following.time[weaned].reindex(raw.index).fillna(raw.end)
    repeated = raw.index.isin(said.index.difference(chosen.index[chosen["rank"] >= 0]))
    return only(raw.assign(end=end), ~repeated, "support that another row tells", report)


def reconcile_listed(raw: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """Many hospitals chart no drugs. The day's note counts until the stay has a better record."""
    listed = raw.variable[raw.text == _LISTED].unique()
    drugs = raw[raw.variable.isin([*listed, *_VASOPRESSORS, "antibiotic_order"])]
    variable = drugs.variable.astype("str")

    def first_better(vague: pd.Series, kind: pd.Series) -> pd.Series:
        times = drugs.time.mask(vague).groupby([drugs.stay_id, kind], observed=True)
        return times.transform("min").where(vague)

    # An order that has only a code has an end or a time of entry. A day's note has neither.
    noted = (drugs.text == _UNNAMED_ANTIBIOTIC) & drugs.known_at.isna() & drugs.end.isna()
    unnamed = noted | (variable == _UNNAMED_VASOPRESSOR)
    named = first_better(unnamed, variable.mask(variable.isin(_VASOPRESSORS), _UNNAMED_VASOPRESSOR))
    first = named.fillna(first_better(drugs.text == _LISTED, variable)).reindex(raw.index)
    raw = raw.assign(end=raw.end.mask(first < raw.end, first))
    return only(raw, ~(raw.time >= first), "listed drug that another row tells better", report)


def _dosed(rows: pd.DataFrame) -> pd.DataFrame:
    """The bag's contents stand in their own columns or in the drug's name."""
    amount, volume, weight = (
        _numbers(rows[n]) for n in ("drugamount", "volumeoffluid", "patientweight")
    )
    in_units = rows.variable == "vasopressin"
    bag = (
        amount.astype("str") + np.where(in_units, " units/", " mg/") + volume.astype("str") + " mL"
    )
    named = relabelled(rows.drugname, _mixture).astype("str")
    weighed = weight.between(20, 400) & ~in_units & rows.unit.str.fullmatch(r"(mc?g|ml)/\w+")
    return rows.assign(
        value=rows.value.mask(weighed, rows.value / weight),
        unit=rows.unit.mask(weighed, rows.unit.str.replace("/", "/kg/")),
        concentration=bag.where((amount > 0) & (volume > 0), named),
        text=rows.drugname,
    )


def _numbers(texts: pd.Series) -> pd.Series:
    return pd.Series(numbers_in(texts)[0], texts.index)


def _mixture(name: str) -> str | None:
    found = _MIXTURE.search(name)
    return "/".join(found.groups()) if found else None


def _closing_unit(name: str) -> str | None:
    found = re.search(r"\(([^()]+/[^()]+)\)\s*$", name)
    return found[1].lower().replace("nanograms", "ng") if found else None
