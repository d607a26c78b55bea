"""Which antibiotic rows count: systemic doses, and orders where no doses are recorded."""

from dataclasses import replace

import numpy as np

from ..concepts.antibiotics import NO_TREATMENT
from ..concepts.routes import is_systemic
from .conventions import MIMIC_CODE
from .hourly import Hourly, cached_on_cohort
from .infusions import running_periods
from .readings import HOUR, NEVER, Readings

ANTIBIOTIC_VARIABLES = frozenset({"antibiotic", "antibiotic_order", "drug_rate"})
GIVEN_WITHIN = 24 * HOUR
"""An order that began longer than this before the first dose is from before doses were charted."""


@cached_on_cohort
def antibiotic_readings(hourly: Hourly) -> Readings:
    """What every score and model takes as the antibiotics given. A row with no end is one dose."""
    if hourly.convention == MIMIC_CODE:
        doses, orders = hourly.readings("antibiotic"), hourly.readings("antibiotic_order")
        return Readings.merged(doses[~np.isin(doses.stay, orders.stay)], orders)
    return Readings.merged(systemic_doses(hourly), orders_standing_in(hourly))


@cached_on_cohort
def systemic_doses(hourly: Hourly) -> Readings:
    """With the infusions, of which one that nothing has stopped runs to the record's end."""
    rates, parts = hourly.numbers("drug_rate"), [systemic_rows(hourly, "antibiotic")]
    for drug in np.unique(rates.text):
        periods = running_periods(rates[rates.text == drug])
        record_ends = hourly.now[hourly.last_rows[periods.stay]]
        parts.append(replace(periods, end=np.minimum(periods.end, record_ends + 1)))
    return Readings.merged(*parts)


@cached_on_cohort
def systemic_rows(hourly: Hourly, variable: str) -> Readings:
    rows = hourly.readings(variable)
    return rows[reaches_blood(hourly, rows)]


def reaches_blood(hourly: Hourly, rows: Readings) -> np.ndarray:
    drugs, routes = [*hourly.words(), ""], [*hourly.words("detail"), ""]
    kinds = rows.text.astype("int64") % len(drugs) * len(routes)
    kinds, kind = np.unique(kinds + rows.detail.astype("int64") % len(routes), return_inverse=True)
    named = zip(*np.divmod(kinds, len(routes)), strict=True)
    return np.array([is_systemic(drugs[d], routes[r]) for d, r in named], bool)[kind]


def may_treat_sepsis(hourly: Hourly, rows: Readings) -> np.ndarray:
    """All but a prokinetic, a prophylactic and the like, as far as drug and route can tell."""
    swallowed = hourly.says(rows.detail, ["oral"], "detail")
    never, by_mouth = (
        hourly.says(rows.text, NO_TREATMENT[k]) for k in ("by_any_route", "by_mouth")
    )
    return ~never & ~(by_mouth & swallowed)


@cached_on_cohort
def orders_standing_in(hourly: Hourly) -> Readings:
    """Orders count until the stay's first dose is known, and not at all if that soon follows.

    Drugs by mouth are judged apart, as many records chart only what goes through a line.
    """
    doses, orders = systemic_doses(hourly), systemic_rows(hourly, "antibiotic_order")
    if not len(doses) or not len(orders):
        return orders
    first, seen = np.full((2, 2 * len(hourly.cohort)), NEVER)
    np.minimum.at(first, _chart_of(hourly, doses), doses.noticed)
    np.minimum.at(seen, _chart_of(hourly, doses), doses.seen)
    first, seen = first[_chart_of(hourly, orders)], seen[_chart_of(hourly, orders)]
    end = np.where(orders.end == NEVER, NEVER, np.minimum(orders.end, first))
    stands = orders.time < first - GIVEN_WITHIN if hourly.hindsight else orders.seen < seen
    return replace(orders, end=end, until=seen - 1)[stands]


def _chart_of(hourly: Hourly, rows: Readings) -> np.ndarray:
    return 2 * rows.stay + hourly.says(rows.detail, ["oral"], "detail")
