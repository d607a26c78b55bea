"""Writes HL7 v2 by hand, and a whole cohort as a hospital's systems would send it."""

from collections import defaultdict
from itertools import count

import pandas as pd

from core.concepts.variables import VARIABLES

MONITORED = {
    "heart_rate": "147842^MDC_ECG_HEART_RATE^MDC||{}|264864^MDC_DIM_BEAT_PER_MIN^MDC",
    "sbp": "150037^MDC_PRESS_BLD_ART_ABP_SYS^MDC||{}|266016^MDC_DIM_MMHG^MDC",
    "dbp": "150038^MDC_PRESS_BLD_ART_ABP_DIA^MDC||{}|266016^MDC_DIM_MMHG^MDC",
    "map": "150039^MDC_PRESS_BLD_ART_ABP_MEAN^MDC||{}|266016^MDC_DIM_MMHG^MDC",
    "spo2": "150456^MDC_PULS_OXIM_SAT_O2^MDC||{}|262688^MDC_DIM_PERCENT^MDC",
    "resp_rate": "151562^MDC_RESP_RATE^MDC||{}|264928^MDC_DIM_RESP_PER_MIN^MDC",
    "temperature": "150344^MDC_TEMP^MDC||{}|268192^MDC_DIM_DEGC^MDC",
}
_VERDICTS = {"resistant_to": "R", "intermediate_to": "I", "susceptible_to": "S"}
_ROUTES = {"intravenous": "IV", "oral": "PO", "rectal": "PR", "intramuscular": "IM"}
_ESCAPES = str.maketrans(dict(zip("|^~\\&", (f"\\{c}\\" for c in "FSRET"), strict=True)))


def segment(name, **fields):
    """`segment("PV1", f2="I", f19="V1")`."""
    places = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(str(places.get(n, "")) for n in range(1, max(places) + 1))])


def message(kind, sent, *segments, control_id=1, sender="EHR", mode="P", version="2.5.1"):
    header = f"MSH|^~\\&|{sender}|GENERAL|ATLAS|ICU|{sent}||{kind}|{control_id}|{mode}|{version}"
    return "\r".join([header, *segments, ""]).encode()


def messages_of(cohort):
    """In the order in which they would be sent, with what only mimic-code sees left out."""
    events = cohort.events[cohort.events.convention != "mimic-code"]
    by_stay, orders, found = dict(list(events.groupby("stay_id", observed=True))), count(1), []
    only_stay = ~cohort.stays.patient_id.duplicated(keep=False)
    for stay, alone in zip(cohort.stays.itertuples(), only_stay, strict=True):
        rows = by_stay.get(stay.stay_id, events[:0]).itertuples()
        found += _Stay(stay, alone, orders).messages(rows)
    found.sort(key=lambda one: one[0])
    return [
        message(kind, sent, *segments, control_id=number, sender=sender)
        for number, (sent, sender, kind, segments) in enumerate(found, 1)
    ]


def _at(moment):
    return "" if pd.isna(moment) else moment.strftime("%Y%m%d%H%M%S")


def _text(words):
    return "" if pd.isna(words) else words.translate(_ESCAPES)


def _code(name):
    """By LOINC where there is one, and else by a local code with a text."""
    variable = VARIABLES[name]
    text = name.replace("_", " ")
    return f"{variable.loinc[0]}^{text}^LN" if variable.loinc else f"X{variable.name}^{text}^99GEN"


class _Stay:
    def __init__(self, stay, alone, orders):
        self.stay, self.alone, self.orders = stay, alone, orders
        born = "" if pd.isna(stay.age) else f"{stay.admitted.year - int(stay.age)}0101"
        self.pid = segment(
            "PID",
            f3=f"{_text(stay.patient_id)}^^^GENERAL^MR",
            f5=f"Demo^Patient {_text(stay.patient_id)}",
            f7=born,
            f8=_text(stay.sex)[:1].upper(),
        )

    def pv1(self, authority="^^^GENERAL^VN", **more):
        place = f"{_text(self.stay.ward)}^^{_text(self.stay.bed)}"
        visit = _text(self.stay.stay_id) + authority
        return segment("PV1", f2="I", f3=place, f19=visit, f44=_at(self.stay.admitted), **more)

    def messages(self, rows):
        stay, together = self.stay, defaultdict(list)
        for row in rows:
            specimen = _text(row.detail) if VARIABLES[row.variable].kind == "culture" else ""
            key = self._system(row.variable), _at(row.time), _at(row.known_at), _at(row.end)
            together[*key, specimen].append(row)
        history = ["OBX|1|ST|HX4^Chronic dialysis^99GEN||yes"] * (stay.chronic_dialysis == 1)
        yield self._event("A01", stay.admitted, self.pv1(), *history)
        for (write, time, known, end, _), group in together.items():
            sender, kind, segments = write(group, time, known, end)
            yield max(time, known), sender, kind, [self.pid, *segments]
        if pd.notna(stay.ended):
            disposition = "20" if stay.outcome == "died" else "01"
            yield self._event("A03", stay.ended, self.pv1(f36=disposition, f45=_at(stay.ended)))

    def _event(self, event, moment, *segments):
        return _at(moment), "ADT", f"ADT^{event}", [f"EVN||{_at(moment)}", self.pid, *segments]

    def _system(self, name):
        variable = VARIABLES[name]
        if variable.kind == "rate" or name == "antibiotic":
            return self._doses
        if variable.kind == "culture" or name in _VERDICTS:
            return self._microbiology
        if variable.group in ("lab", "gas"):
            return self._laboratory
        return self._monitor if name in MONITORED else self._chart

    def _obr(self, code, time, **more):
        return segment("OBR", **{"f3": next(self.orders), "f4": code, "f7": time} | more)

    def _monitor(self, rows, time, known, end):
        """Its gateway gives the visit with no authority, and verifies nothing."""
        said = (f"OBX||NM|{MONITORED[row.variable].format(row.value)}|||||R" for row in rows)
        obr = self._obr("182777000^monitoring of patient^SCT", time, f22=known)
        return "MONITOR", "ORU^R01", [self.pv1(authority=""), obr, *said]

    def _chart(self, rows, time, known, end):
        obr = self._obr("FLOW^Flowsheet^99GEN", time, f8=end, f22=known)
        return "CHART", "ORU^R01", [self.pv1(), obr, *map(_observation, rows)]

    def _laboratory(self, rows, time, known, end):
        """It names no visit where the patient and the time are enough."""
        joins = self.alone and _at(self.stay.admitted) <= time <= _at(self.stay.ended)
        obr = self._obr("CHEM^Chemistry^99GEN", time, f22=known, f25="F")
        segments = ["SPM|1|||BLD", obr, *map(_observation, rows)]
        return "LAB", "OUL^R22", [self.pv1()] * (not joins) + segments

    def _microbiology(self, rows, time, known, end):
        segments = [self.pv1()]
        for row in rows:
            result, detail = _text(row.text), _text(row.detail)
            if row.variable in _VERDICTS:
                parent = f"600-7^1^{detail}"
                segments += [
                    self._obr("MIC^Susceptibility^99GEN", time, f22=known, f26=parent),
                    segment("OBX", f3=f"^{result}", f8=_VERDICTS[row.variable], f11="F"),
                ]
            else:
                code, sample = _code(row.variable), f"{self.stay.stay_id}-{time}-{detail}"
                segments.append(self._obr(code, time, f3=sample, f15=f"&{detail}", f22=known))
                if result != "pending":
                    isolate = {"f4": next(self.orders), "f5": result}
                    segments.append(segment("OBX", f2="ST", f3=code, f11="F", **isolate))
        return "LAB", "ORU^R01", segments

    def _doses(self, rows, time, known, end):
        segments = [self.pv1()]
        for row in rows:
            infused = row.variable != "antibiotic"
            drug, unit = row.variable if infused else _text(row.text), VARIABLES[row.variable].unit
            unit = "mcg/min" if row.detail == "not per kg" else unit
            amount, unit = ("999", "") if pd.isna(row.value) else (f"{row.value:.12f}", unit)
            given = {"f3": time, "f4": end or time, "f5": f"^{drug}", "f6": amount, "f7": unit}
            segments += [
                f"ORC|RE||{next(self.orders)}",
                segment("RXA", f1=0, f2=1, f20="CP", f22=known, **given),
                f"RXR|{'IV' if infused else _ROUTES.get(row.detail, '')}",
            ]
        return "PHARMACY", "RAS^O17", segments


def _observation(row):
    variable, code = VARIABLES[row.variable], _code(row.variable)
    if row.variable == "drug_level":
        code = f"^{row.text} level"
    elif pd.notna(row.text):
        marked = {"continuous": "CRRT", "room air": "room air", "veno-arterial": "VA ECMO"}
        route = f" {row.detail}" * (variable.kind == "drug" and pd.notna(row.detail))
        words = marked.get(row.detail, _text(row.text) + route)
        return segment("OBX", f2="ST", f3=code, f5=words, f11="F")
    sign = {-1: "<^", 0: "", 1: ">^"}[row.comparator]
    kind, value = "SN" if sign else "NM", f"{sign}{row.value}"
    return segment("OBX", f2=kind, f3=code, f5=value, f6=_text(variable.unit), f11="F")
