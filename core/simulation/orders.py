"""The record of what was given and sent: drugs, fluid, supports and cultures."""

import numpy as np

from . import piperacillin
from .clinicians import REVIEW_HOURS, VENTILATION
from .course import History
from .pathogens import BITS, DRUGS, ORGANISMS
from .patients import Patients
from .sheet import HOUR, SPECIMENS, Clock, Sheet, word, word_codes

_SWITCHES = {"sedated": "sedated", "dialysis": "dialysis", "comfort_care": "comfort"}


def write_admissions(
    patients: Patients, clock: Clock, in_trial: bool, sheet: Sheet, random: np.random.Generator
) -> None:
    number, admitted = patients.number, clock.admitted
    sheet.write("weight", number, admitted, patients.weight)
    sheet.write("height", number, admitted, random.normal(np.where(patients.female, 162, 176), 7))
    sheet.write("ventilation", number, admitted, text=word("none"))
    sheet.write("sedated", number, admitted, text=word("no"))

    drawn = admitted + 60 * random.integers(1, 15, len(number))
    reported = clock.hour_zero + 60 * (60 * patients.report_hour).astype("int64")
    organism = word_codes(ORGANISMS)[patients.organism]
    specimen = word_codes(SPECIMENS)[np.minimum(patients.illness, len(SPECIMENS) - 1)]
    blood = np.full(len(number), word("blood"))
    for variable, sent, grows, sample in (
        ("blood_culture", patients.cultured, patients.grows_in_blood, blood),
        ("other_culture", specimen != blood, patients.grows_at_source, specimen),
    ):
        # Growth is named a day before its susceptibilities; "no growth" takes five days.
        known_at = np.where(grows, reported - 24 * HOUR, drawn + 120 * HOUR)[sent]
        result = np.where(grows, organism, word("negative"))[sent]
        taken = (variable, number[sent], drawn[sent])
        sheet.write(*taken, text=word("pending"), detail=sample[sent])
        sheet.write(*taken, text=result, detail=sample[sent], known_at=known_at)

    def report(
        variable: str, who: np.ndarray, drug: str, value: np.ndarray | float = np.nan
    ) -> None:
        late = {"known_at": reported[who], "text": word(drug), "detail": organism[who]}
        sheet.write(variable, number[who], drawn[who], value, **late)

    found = patients.identified
    if in_trial:
        report("mic", found, "piperacillin", patients.mic[found])
    for drug, bit in zip(DRUGS, BITS, strict=True):
        covered = patients.covered_by & bit > 0
        if in_trial and drug.startswith("piperacillin"):
            covered = patients.mic <= piperacillin.BREAKPOINT
        report("susceptible_to", found & covered, drug)
        report("resistant_to", found & ~covered, drug)


def write_care(history: History, clock: Clock, sheet: Sheet) -> None:
    moments, care, earlier = history.moments, history.care, history.earlier_care
    number = moments.number
    ends = clock.end_of(number, moments.hour)
    starts = clock.start_of_care(number, moments.hour)

    dripping = care.fluid > 0
    sheet.write("iv_fluid", number[dripping], ends[dripping] - 180, care.fluid[dripping])
    new = care.vasopressor != earlier.vasopressor
    sheet.write("norepinephrine", number[new], starts[new], care.vasopressor[new])
    new = care.ventilation != earlier.ventilation
    support = word_codes(VENTILATION)[care.ventilation[new]]
    sheet.write("ventilation", number[new], starts[new], text=support)
    for variable, field in _SWITCHES.items():
        now = getattr(care, field)
        new = now != getattr(earlier, field)
        state = np.where(now[new], word("yes"), word("no"))
        sheet.write(variable, number[new], starts[new], text=state)

    reviewed = np.flatnonzero(moments.hour % REVIEW_HOURS == 1)
    for drug, bit in zip(DRUGS, BITS, strict=True):
        infused = (care.infusion[reviewed] > 0) & drug.startswith("piperacillin")
        rows = reviewed[(care.regimen[reviewed] & bit > 0) | infused]
        until = ends[rows] + (REVIEW_HOURS - 1) * HOUR
        sheet.write("antibiotic", number[rows], starts[rows], text=word(drug), end=until)


def write_trial(
    history: History, patients: Patients, clock: Clock, sheet: Sheet, random: np.random.Generator
) -> None:
    """Rates, and a daily level in both arms, reported just before the review."""
    moments, care, drug = history.moments, history.care, word("piperacillin")
    number = moments.number
    ends = clock.end_of(number, moments.hour)
    new = care.infusion != history.earlier_care.infusion
    sheet.write("drug_rate", number[new], ends[new] - HOUR + 60, care.infusion[new], text=drug)
    rows = np.flatnonzero(moments.hour % REVIEW_HOURS == REVIEW_HOURS - 2)
    true = piperacillin.level(history.body.take(rows), patients.take(number[rows]), care.take(rows))
    level, time = true * random.lognormal(0, 0.07, len(rows)), ends[rows] - 600
    sheet.write("drug_level", number[rows], time, level, text=drug, known_at=time + 2 * HOUR)
