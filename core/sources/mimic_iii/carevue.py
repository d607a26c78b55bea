"""CareVue's inputs: a rate as it stood, or the volume given since the row before."""

import pandas as pd

from ...records import BLOOD_OR_FEED
from ...report import ImportReport
from ..mimic_iv.items import named
from ..raw import UNUSED, events_of, first_match, held_until_next, matches, relabelled
from ..supports import INFUSION_HOLDS, delirium_doses, rates, sedation
from .translation import ITEMS


def inputs(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    drug, stopped = named(rows.itemid, ITEMS["infusion"]), matches(rows.stopped, "^stopped|d/c")
    is_rate = drug.notna() & (rows.rate.notna() | stopped)
    intake = relabelled(rows.originalroute, first_match(ITEMS["intake"]["routes"]))
    outside = rows.itemid.isin(ITEMS["intake"]["outside"])
    intake = intake.astype("str").mask(outside, "outside_fluid")
    mark = named(rows.itemid, {BLOOD_OR_FEED: ITEMS["intake"]["blood_or_feed"]})
    is_volume = intake.notna() & matches(rows.amountuom, "^(ml|cc)$") & drug.isna()
    is_volume &= ~rows.itemid.isin(ITEMS["intake"]["uncounted"])
    for_delirium = rows.itemid.isin(ITEMS["carevue"]["delirium_drug"]) & (rows.amount > 0)
    report.leave_out(f"{UNUSED} (inputevents_cv)", (~(is_rate | is_volume | for_delirium)).sum())

    running = rows.assign(
        variable=drug,
        value=rows.rate.mask(stopped, 0),
        unit=relabelled(rows.rateuom, ITEMS["rate_units"].get),
    )[is_rate]
    running = running.assign(end=held_until_next(running, ["key", "itemid"], INFUSION_HOLDS))
    sedative = running.variable == "sedated"
    return [
        sedation(running[sedative], report),
        rates(running[~sedative], report),
        delirium_doses(rows[for_delirium]),
        events_of(rows.assign(variable=intake, value=rows.amount, detail=mark)[is_volume]),
    ]
