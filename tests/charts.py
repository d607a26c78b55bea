"""Small records for tests, written as a nurse might jot them down."""

import numpy as np
import pandas as pd

from core.records import Cohort
from core.report import ImportReport
from core.sources.cleaning import clean

START = pd.Timestamp("2024-03-01 08:00")


def at(hours):
    return START + pd.Timedelta(seconds=round(float(hours) * 3600))


def chart(*notes, stay="A", report=None, **facts):
    """One stay from notes such as "2.5 pao2 10 unit=kPa known=4", timed in hours from admission."""
    rows = pd.DataFrame([_row(note, stay) for note in notes])
    stays = pd.DataFrame([{"stay_id": stay, "admitted": START, **facts}])
    return clean(stays, rows, report or ImportReport())


def random_cohort(seed, stays=3, hours=70):
    """Untidy records: late arrivals, overlapping periods and long gaps."""
    generator = np.random.default_rng(seed)
    return Cohort.joined(
        [chart(*_random_notes(generator, hours), stay=f"S{stay}") for stay in range(stays)]
    )


def _row(note, stay):
    hours, variable, written, *options = note.split()
    named = dict(option.split("=") for option in options)
    value = pd.to_numeric(written.lstrip("<>"), errors="coerce")
    return {
        "stay_id": stay,
        "variable": variable,
        "time": at(hours),
        "value": float(value),
        "text": named.get("text", written if np.isnan(value) else None),
        "comparator": {"<": -1, ">": 1}.get(written[0], 0),
        "unit": named.get("unit"),
        "detail": named.get("detail", "").replace("_", " ") or None,
        "known_at": at(named["known"]) if "known" in named else pd.NaT,
        "end": at(named["end"]) if "end" in named else pd.NaT,
    }


_CHOICES = {
    "heart_rate": "60 95 135",
    "map": "55 72 90",
    "acvpu": "alert voice",
    "dialysis": "yes no",
    "pao2": "55 90 300",
    "fio2": "0.21 0.5 1",
    "spo2": "85 93 99",
    "platelets": "15 90 300",
    "bilirubin": "0.5 7",
    "creatinine": "0.8 2.5",
    "potassium": "4 6.5",
    "lactate": "1 4",
    "weight": "50 120",
    "gcs": "5 15",
    "gcs_eye": "1 4",
    "gcs_verbal": "T 1 5",
    "gcs_motor": "1 4 6",
    "urine": "0 5 10 -20 90",
    "sedated": "yes no",
    "ventilation": "invasive noninvasive none",
    "norepinephrine": "0 0.05 0.3",
    "dopamine": "0 4 20",
    "vasopressin": "0 0.03",
    "antibiotic": "meropenem vancomycin",
    "blood_culture": "negative",
}
_LASTING = ("sedated", "dialysis", "ventilation", "norepinephrine", "dopamine", "antibiotic")


def _random_notes(generator, hours):
    yield f"{hours} heart_rate 80"
    for variable, choices in _CHOICES.items():
        for _ in range(generator.integers(0, 40 if variable == "urine" else 9)):
            time = generator.integers(-8, 2 * hours) / 2
            note = f"{time} {variable} {generator.choice(choices.split())}"
            if generator.random() < 0.4:
                note += f" known={time + generator.integers(1, 16) / 2}"
            if variable in _LASTING and generator.random() < 0.5:
                note += f" end={min(time + generator.integers(0, 30) / 2, hours)}"
            yield note
