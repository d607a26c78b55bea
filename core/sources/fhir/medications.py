"""Drugs given and antibiotics ordered: infusions, doses, sedation and fluids."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from ...concepts.routes import INTRAVENOUS
from ...concepts.units import conversion, is_flow
from ..meaning import NOT_DONE
from ..plain.mapping import Mapping
from ..supports import treats_delirium
from . import asides, mimic
from .elements import (
    Resource,
    Statement,
    UnusableError,
    effective,
    last_updated,
    later,
    minutes,
    named_like,
    quantity,
    timed,
    with_hour,
)
from .products import Product
from .references import Directory

_LONGEST_DOSE_MINUTES = 12 * 60


def medication_statements(
    given: Resource, directory: Directory, mapping: Mapping
) -> Iterator[Statement]:
    start, end = effective(given)
    dosage, status = given.get("dosage", {}), given.get("status")
    product = Product.of(given, dosage, directory)
    dose, dose_unit = quantity(dosage.get("dose", {}))
    halted = status in ("stopped", "on-hold")
    if halted and not end and "effectivePeriod" in given:
        end = last_updated(given, start)
    stops = halted and not end
    lasted = minutes(start, end) if end else 0
    # A dose given within a minute is a bolus, not an infusion.
    spread = (dose / lasted, f"{dose_unit}/min") if dose is not None and lasted > 1 else None
    rate, rate_unit = _rate(dosage) or spread or (None, "")
    infused = rate is not None or lasted > 1 or (status == "in-progress" and not end)
    told = Statement("", time=start, end=end, route=product.route)

    if drug := product.vasoactive(mapping):
        if stops:
            yield told._replace(variable=drug, value=0)
        elif not infused and not named_like("infusion", dosage.get("text", ""), *product.names):
            raise UnusableError(asides.SINGLE_DOSE)
        else:
            strength = product.concentration(drug, rate_unit, mapping)
            if rate and spread and not strength and is_flow(rate_unit) and not is_flow(spread[1]):
                rate, rate_unit = spread
            value = "running" if rate is None else rate
            yield told._replace(variable=drug, value=value, unit=rate_unit, concentration=strength)
    elif drug := product.antibiotic():
        # A dose covers the hours after it, whereas a row with an end stops there.
        told = told._replace(end=end if lasted > _LONGEST_DOSE_MINUTES else None)
        yield _with_dose(told._replace(variable="antibiotic", drug=drug), dose, dose_unit)
    elif named_like("sedative", *product.names) and (stops or infused):
        yield told._replace(variable="sedated", value="no" if stops or rate == 0 else "yes")
    elif dose != 0 and any(map(treats_delirium, product.names)):
        end = end or later(start, timedelta(minutes=1))
        yield told._replace(variable="delirium_drug", value="yes", end=end)
    elif (intake := _intake(given, product)) and (
        volume := _millilitres(dose, dose_unit, rate, rate_unit, lasted)
    ) is not None:
        yield Statement(intake, volume, "mL", start, end)
    else:
        raise UnusableError(asides.UNUSED_DRUG)


def order_statements(order: Resource, directory: Directory) -> Iterator[Statement]:
    if order.get("status") == "draft" or order.get("intent") in ("proposal", "plan", "option"):
        raise UnusableError(asides.PROPOSAL)
    if order.get("doNotPerform"):
        raise UnusableError(asides.PROHIBITION)
    written = with_hour(order.get("authoredOn"))
    for dosage in order.get("dosageInstruction") or [{}]:
        product = Product.of(order, dosage, directory)
        if not (drug := product.antibiotic()):
            raise UnusableError(asides.UNUSED_ORDER)
        timing = dosage.get("timing", {})
        period = timing.get("repeat", {}).get("boundsPeriod")
        period = period or order.get("dispenseRequest", {}).get("validityPeriod", {})
        events = timing.get("event", [])
        starts = (period.get("start"), *events[:1], order.get("authoredOn"))
        start, _ = timed(next(filter(with_hour, starts), None), {}, order.get("authoredOn"))
        end = with_hour(period.get("end")) or (with_hour(events[-1]) if events[1:] else None)
        halted = order.get("status") in ("stopped", "on-hold") and last_updated(order, start)
        if halted and (not end or minutes(halted, end) > 0):
            end = halted
        amount = (dosage.get("doseAndRate") or [{}])[0].get("doseQuantity", {})
        told = Statement("antibiotic_order", None, None, start, end, written, drug)
        yield _with_dose(told._replace(route=product.route), *quantity(amount))


def _with_dose(told: Statement, dose: Any, unit: str) -> Statement:
    """A count of tablets or vials is no amount."""
    if dose == 0:
        raise UnusableError(NOT_DONE)
    weighed = unit and conversion(told.variable, unit)
    return told._replace(value=dose, unit=unit) if weighed else told


def _intake(given: Resource, product: Product) -> str | None:
    is_fluid = product.route in (None, INTRAVENOUS) and named_like("fluid", *product.names)
    return mimic.intake(given) or ("iv_fluid" if is_fluid else None)


def _rate(dosage: Resource) -> tuple[Any, str] | None:
    if "value" in dosage.get("rateQuantity", {}):
        return quantity(dosage["rateQuantity"])
    if "rateRatio" in dosage:
        amount, unit = quantity(dosage["rateRatio"]["numerator"])
        time, time_unit = quantity(dosage["rateRatio"]["denominator"])
        return amount / time, f"{unit}/{time_unit}"
    dose, unit = quantity(dosage.get("dose", {}))
    is_rate = dose is not None and re.search(r"/(min|h|hr|hour)\b", unit)
    return (dose, unit) if is_rate else None


def _millilitres(dose: Any, unit: str, rate: Any, rate_unit: str, lasted: float) -> float | None:
    if dose is not None and unit and (found := conversion("iv_fluid", unit)):
        return dose * found.factor
    if rate is not None and lasted and re.fullmatch("ml/h(r|our)?", rate_unit.lower()):
        return rate * lasted / 60
    return None
