"""The timelines in words: clusters, shifts and the handover sentence."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from core.analyses.timelines import (
    NO_CLUSTER,
    Clustering,
    Finding,
    FuzzySets,
    Handover,
    Kind,
    Move,
    Ribbon,
    Shift,
    Timeline,
    spoken,
)
from core.features.own import named

from ..numbers import duration, measurement, number, shown_decimals, shown_unit

METHOD = (
    "Each parameter has five overlapping fuzzy sets over the central 95% of this cohort's values, "
    "and each hour takes the set that fits best. Days of therapy, overall and by drug, are treated "
    "alike. The distinct patterns are clustered by k-modes, which counts unlike columns.",
    "Each hour uses only what was known by then, and a value is carried forward for as long as it "
    "may hold. The fuzzy words compare a patient with the cohort, not with health: a lactate of 4 "
    "can be medium. So the handover sentence goes by clinical ranges instead.",
    "Clusters have no order of severity. In their names, high and low mean outside the usual adult "
    "range; higher and lower mean than the rest of the cohort. Beside a patient, a name keeps only "
    "what is true of that hour. It reads atypical when nothing is, or when a value is critical in "
    "a way that the cluster's typical hour is not.",
)
MOSTLY_ABSENCE = 0.6
_FEW_FINDINGS = 3  # lesser findings are told in full only while there are this few
_MOST_MOVES = 3
_OLD_AFTER_HOURS = 6
_code = Kind.MONITORING.code


def hourly_labels(ribbon: Ribbon) -> np.ndarray:
    """Such as "M3: fast pulse"."""
    code, named = ribbon.clustering.kind.code, zip(ribbon.clusters, ribbon.names, strict=True)
    labels = [name if at == NO_CLUSTER else f"{code(at)}: {name}" for at, name in named]
    return np.array(labels, object)


def column_label(clustering: Clustering, name: str, si: bool) -> str:
    label = clustering.label(name)
    unit = "" if clustering.kind is Kind.THERAPY else printing(clustering, name, si)[0]
    return f"{label} ({unit})" if unit else label


def printing(clustering: Clustering, name: str, si: bool) -> tuple[str, float, int]:
    """A monitored parameter's unit, the factor that turns a stored value into it, and decimals."""
    if one := named(clustering.own, name):
        return one.unit, 1.0, one.decimals
    return *shown_unit(name, si), shown_decimals(name, si)


def unit_factor(clustering: Clustering, name: str, si: bool) -> float:
    return 1.0 if clustering.kind is Kind.THERAPY else printing(clustering, name, si)[1]


def in_units(clustering: Clustering, name: str, si: bool) -> Callable[[float], str]:
    """Writes a stored value's number in the chosen units."""
    _, factor, decimals = printing(clustering, name, si)
    return lambda value: number(value * factor, decimals)


def level_ranges(sets: FuzzySets, written: Callable[[float], str], unit: str) -> list[str]:
    """The values that each of the five words stands for."""
    edges = [written(edge) for edge in sets.boundaries]
    between = [f"{low} to {high}" for low, high in pairwise(edges)]
    return [
        f"{span} {unit}".strip() for span in (f"up to {edges[0]}", *between, f"over {edges[3]}")
    ]


def handover_sentence(found: Handover, si: bool) -> str:
    told = max(_FEW_FINDINGS, sum(finding.pressing for finding in found.findings))
    state = [_finding_words(finding, found.sedated, si) for finding in found.findings[:told]]
    if not state:
        state = [
            f"nothing out of range among {found.measured} measured"
            if found.measured
            else "nothing measured lately"
        ]
    parts = [_therapy_words(found), ", ".join(state)]
    if found.vasopressor is not None:
        dose = (
            "dose unknown"
            if math.isnan(found.vasopressor)
            else f"as norepinephrine {measurement('norepinephrine', found.vasopressor, si)}"
        )
        parts.insert(1, f"on vasopressors ({dose})")
    if supports := ["ventilated"] * found.ventilated + ["sedated"] * found.sedated:
        parts.insert(1, " and ".join(supports))
    if rest := found.findings[told:]:
        lesser = (
            f"{spoken(f.name)} {_tight(measurement(f.name, f.value, si, f.comparator))}"
            for f in rest
        )
        parts.append(f"also out of range when last measured: {', '.join(lesser)}")
    if found.awaited:
        parts.append("results awaited")
    return "; ".join(parts) + "."


def cluster_sentence(timeline: Timeline, hour: int, si: bool) -> str:
    """From what was known at that hour."""
    clustering, cluster = timeline.model.monitoring, int(timeline.monitoring.clusters[hour])
    if cluster == NO_CLUSTER:
        return "No monitoring cluster, since none of its parameters has a value."
    name, degree = timeline.monitoring.names[hour], timeline.monitoring.membership[hour]
    words = f"Most like {_code(cluster)} ({name}), to a degree of {degree:.2f}."
    if timeline.monitoring.atypical(hour):
        words = f"Nearest to {_code(cluster)}, but unlike its typical hour."
    if clustering.absence_share[cluster] > MOSTLY_ABSENCE:
        words += " That cluster mostly reflects what is measured."
    if shift := timeline.latest_shift(hour):
        moved = shift_words(clustering, shift, si)
        return f"{words} Last lasting shift at hour {shift.hour}, {moved}."
    return f"{words} No lasting shift so far."


def shift_words(clustering: Clustering, shift: Shift, si: bool) -> str:
    moves = ", ".join(_move_words(clustering, move, si) for move in shift.moves[:_MOST_MOVES])
    return f"{_code(shift.left)} to {_code(shift.entered)}: {moves}"


def _therapy_words(found: Handover) -> str:
    if found.drug_days:
        drugs = ", ".join(f"day {day} of {drug}" for drug, day in found.drug_days.items())
        return f"Day {found.therapy_day} of antibiotics, {drugs}"
    if found.last_given:
        return f"Last antibiotic {duration(found.last_given[1])} ago ({found.last_given[0]})"
    return "No antibiotic recorded"


def _move_words(clustering: Clustering, move: Move, si: bool) -> str:
    name, written = spoken(move.name, clustering.own), in_units(clustering, move.name, si)
    after = _tight(f"{written(move.after)} {printing(clustering, move.name, si)[0]}".strip())
    if math.isnan(move.after):
        return f"{name} no longer recorded"
    if math.isnan(move.before):
        return f"{name} newly recorded ({after})"
    verb = "up" if move.after > move.before else "down"
    return f"{name} {verb} from {written(move.before)} to {after}"


def _tight(value: str) -> str:
    return value.replace(" /", "/").replace(" %", "%")


def _finding_words(finding: Finding, sedated: bool, si: bool) -> str:
    if finding.name == "urine_24h":
        return f"urine low ({measurement('urine', finding.value, si)} in 24 h)"
    value = _tight(measurement(finding.name, finding.value, si, finding.comparator))
    age = f", {duration(finding.age_hours)} ago" if finding.age_hours > _OLD_AFTER_HOURS else ""
    if finding.name == "gcs" and sedated:
        age = ", before sedation"
    name = "breathing rate" if finding.name == "resp_rate" else spoken(finding.name)
    side = "critically " * finding.critical + ("high" if finding.high else "low")
    return f"{name} {side} ({value}{age})"
