"""What gets measured: irregularly, with error, more often in the sick, and reported late."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..concepts.bands import ORGANS
from ..concepts.variables import VARIABLES, read_data_file
from .clinicians import INVASIVE, VENTILATION
from .course import History
from .patients import Patients
from .sheet import Clock, Sheet, word

MEASUREMENTS = read_data_file(Path(__file__).with_name("measurements.toml"))
_MINUTES_TO_REPORT = {"gas": (3, 12), "lactate": (5, 25), "blood": (30, 90), "liver": (40, 120)}
# Eye, verbal and motor points for each total from 3 to 15.
_GCS_PARTS = np.array(
    [
        (1, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4),
        (1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5),
        (1, 2, 3, 4, 4, 4, 5, 5, 5, 6, 6, 6, 6),
    ]
)


class Observer:
    """Writes the measurements of any stretch of history."""

    def __init__(self, patients: Patients, clock: Clock, random: np.random.Generator) -> None:
        count = len(patients.number)
        self._patients, self._clock, self._random = patients, clock, random
        self._offsets = {name: random.standard_normal(count) for name in MEASUREMENTS}
        self._pulse_pressure = random.lognormal(np.log(51), 0.27, count)
        self._liver_watched = random.random(count) < 0.7

    def observe(self, history: History, sheet: Sheet) -> None:
        moments, body, random = history.moments, history.body, self._random
        causes = dict(zip(ORGANS, body.function.T, strict=True))
        infection = body.insult * self._patients.infected[moments.number]
        causes |= {"insult": body.insult, "infection": infection, "low_flow": body.low_flow}
        for panel, rows in self._schedule(history).items():
            number = moments.number[rows]
            # A panel is taken in the last quarter of its hour, and before the stay ends.
            time = self._clock.end_of(number, moments.hour[rows])
            time = time - 60 * random.integers(3, 18, len(rows))
            late = {}
            if panel in _MINUTES_TO_REPORT:
                late["known_at"] = time + 60 * random.integers(
                    *_MINUTES_TO_REPORT[panel], len(rows)
                )
            for name, entry in MEASUREMENTS.items():
                if entry["panel"] == panel:
                    sheet.write(name, number, time, self._read(name, causes, rows, number), **late)
            if panel == "monitor":
                self._pressures(body.map[rows], number, time, sheet)
            elif panel == "nursing":
                self._consciousness(history, rows, time, sheet)
            elif panel in ("gas", "ventilator"):
                self._oxygen(history, rows, time, late, sheet)
            elif panel == "urine":
                self._urine(history, rows, time, sheet)

    def _schedule(self, history: History) -> dict[str, np.ndarray]:
        """The rows at which each panel is taken."""
        moments, care = history.moments, history.care
        luck = self._random.random((6, len(moments.hour)))
        arrival = moments.hour == 0
        clock_hour = self._clock.end_of(moments.number, moments.hour) // 3600 % 24
        tubed, shock = care.ventilation == INVASIVE, care.vasopressor > 0
        on_round = moments.hour % 4 == 0
        routine = arrival | (clock_hour == 5) & (luck[0] < 0.95)
        blood = routine | (luck[0] < 0.02 + 0.04 * (tubed | shock))
        gas_chance = 0.003 + 0.012 * care.ventilation + 0.08 * tubed + 0.04 * shock + 0.45 * arrival
        gas = luck[1] < gas_chance
        taken = {
            "monitor": arrival | (luck[2] < np.where(tubed | shock, 0.97, 0.85)),
            "nursing": arrival | (luck[3] < np.where(on_round, 0.88, 0.04)),
            "urine": ~arrival & (moments.hour % 2 == 0),
            "ventilator": on_round & (care.ventilation > 1) & ~gas,
            "gas": gas,
            "lactate": gas & (luck[4] < 0.6) | (luck[4] < 0.6 * arrival + 0.01 + 0.06 * shock),
            "blood": blood,
            "liver": routine & self._liver_watched[moments.number] & (arrival | (luck[5] < 0.6)),
        }
        unwatched = care.comfort & ~on_round
        return {panel: np.flatnonzero(mask & ~unwatched) for panel, mask in taken.items()}

    def _read(
        self, name: str, causes: dict[str, np.ndarray], rows: np.ndarray, number: np.ndarray
    ) -> np.ndarray:
        entry = MEASUREMENTS[name]
        shift = entry["personal"] * self._offsets[name][number]
        shift += entry["noise"] * self._random.standard_normal(len(rows))
        return shifted(name, {cause: causes[cause][rows] for cause in entry["follows"]}, shift)

    def _pressures(
        self, true: np.ndarray, number: np.ndarray, time: np.ndarray, sheet: Sheet
    ) -> None:
        noise = self._random.standard_normal((2, len(true)))
        mean = true + 4 * noise[0]
        pulse = self._pulse_pressure[number] * np.sqrt(true / 76) * np.exp(0.13 * noise[1])
        sheet.write("map", number, time, mean)
        sheet.write("sbp", number, time, mean + 0.7 * pulse)
        sheet.write("dbp", number, time, np.maximum(mean - 0.3 * pulse, 15))

    def _consciousness(
        self, history: History, rows: np.ndarray, time: np.ndarray, sheet: Sheet
    ) -> None:
        number, care = history.moments.number[rows], history.care.take(rows)
        noise = self._random.standard_normal(len(rows))
        awake = history.body.take(rows).gcs
        total = np.where(care.sedated, np.minimum(awake, 8 + 2 * noise), awake + 0.25 * noise)
        eye, verbal, motor = _GCS_PARTS[:, np.clip(total.round(), 3, 15).astype(int) - 3]
        tubed = care.ventilation == INVASIVE
        sheet.write("gcs_eye", number, time, eye)
        sheet.write("gcs_motor", number, time, motor)
        sheet.write("gcs_verbal", number[~tubed], time[~tubed], verbal[~tubed])
        sheet.write("gcs_verbal", number[tubed], time[tubed], text=word("T"))
        sheet.write("rass", number, time, np.interp(total, [3, 8, 14], [-5, -3, 0]))

    def _oxygen(
        self,
        history: History,
        rows: np.ndarray,
        time: np.ndarray,
        late: dict[str, np.ndarray],
        sheet: Sheet,
    ) -> None:
        """The FiO2 that staff set for the lungs; with `late`, the PaO2 of a gas too."""
        number, support = history.moments.number[rows], history.care.ventilation[rows]
        ratio = history.body.take(rows).pf_ratio
        wanted = np.clip((100 / ratio * 20).round() / 20, 0.35, 1)
        fio2 = np.where(support == VENTILATION.index("none"), 0.21, wanted)
        sheet.write("fio2", number, time, fio2)
        tubed = support == INVASIVE
        sheet.write("peep", number[tubed], time[tubed], np.clip(20 * fio2[tubed] - 4, 5, 16))
        if late:
            pao2 = ratio * fio2 * self._random.lognormal(0.03, 0.28, len(rows))
            sheet.write("pao2", number, time, np.maximum(pao2, 45), **late)

    def _urine(self, history: History, rows: np.ndarray, time: np.ndarray, sheet: Sheet) -> None:
        number = history.moments.number[rows]
        hourly = history.body.take(rows).urine_per_kg * self._patients.weight[number]
        volume = 2 * hourly * self._random.lognormal(-0.12, 0.5, len(rows))
        sheet.write("urine", number, time, 5 * (volume / 5).round())


def shifted(
    name: str, causes: dict[str, np.ndarray], shift: np.ndarray | float = 0.0
) -> np.ndarray:
    """A measurement's value under the given causes, moved by `shift` on its own scale."""
    entry = MEASUREMENTS[name]
    shift = shift + sum(weight * causes[cause] for cause, weight in entry["follows"].items())
    return entry["centre"] * np.exp(shift) if VARIABLES[name].skewed else entry["centre"] + shift
