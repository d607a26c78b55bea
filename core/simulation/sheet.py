"""The sheet on which simulated events are written, with each stay's clock."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES
from ..records import TIME
from .clinicians import VENTILATION
from .pathogens import DRUGS, ORGANISMS

HOUR = 3600
SPECIMENS = ("sputum", "peritoneal fluid", "urine", "blood")
"""Where each of `patients.INFECTIONS` is sampled."""
_WORDS = (*VENTILATION, *DRUGS, *ORGANISMS, *SPECIMENS)
WORDS = pd.Index([*_WORDS, "piperacillin", "yes", "no", "T", "negative", "pending"], dtype="str")
_NAMES = pd.Index(list(VARIABLES), dtype="str")
_CODES = {name: code for code, name in enumerate(_NAMES)}
_NEVER = np.iinfo("int64").min
_FIRST_DAY = int(pd.Timestamp("2025-01-01").timestamp())


@dataclass(frozen=True, eq=False)
class Clock:
    """Seconds since 1970, by patient number."""

    admitted: np.ndarray
    hour_zero: np.ndarray
    """The end of hour 0: the clock hour after admission."""

    @classmethod
    def drawn(cls, count: int, random: np.random.Generator) -> Clock:
        hour_zero = _FIRST_DAY + HOUR * random.integers(365 * 24, size=count)
        return cls(hour_zero - 60 * random.integers(20, 56, count), hour_zero)

    def end_of(self, number: np.ndarray, hour: np.ndarray | int) -> np.ndarray:
        return self.hour_zero[number] + HOUR * hour

    def start_of_care(self, number: np.ndarray, hour: np.ndarray) -> np.ndarray:
        """An order starts a minute into its hour, so that the hour before never sees it."""
        return self.end_of(number, hour) - HOUR + 60


def word_codes(words: tuple[str, ...]) -> np.ndarray:
    return WORDS.get_indexer(pd.Index(words))


def word(text: str) -> int:
    return int(word_codes((text,))[0])


class Sheet:
    """Collects events as plain arrays; text is a place in `WORDS`."""

    def __init__(self) -> None:
        self._entries: list[dict[str, np.ndarray | float]] = []
        self._sizes: list[int] = []

    def write(
        self,
        variable: str,
        number: np.ndarray,
        time: np.ndarray,
        value: np.ndarray | float = np.nan,
        **others: np.ndarray | int,
    ) -> None:
        """`others` are any of known_at, end, text and detail."""
        concept = VARIABLES[variable]
        value = np.round(np.clip(value, *concept.plausible), concept.decimals)
        entry: dict[str, np.ndarray | float]
        entry = {
            "number": number,
            "variable": _CODES[variable],
            "time": time,
            "value": value,
            **others,
        }
        self._entries.append(entry)
        self._sizes.append(len(number))

    def events(self, stay_ids: pd.Index) -> pd.DataFrame:
        def coded(name: str, categories: pd.Index, dtype: str) -> pd.Categorical:
            codes = self._column(name, dtype, -1)
            return pd.Categorical.from_codes(codes, categories, validate=False)

        times = ("time", "known_at", "end")
        columns = {
            "stay_id": coded("number", stay_ids, "int32"),
            "variable": coded("variable", _NAMES, "int16"),
            **{name: self._column(name, "int64", _NEVER).view(TIME) for name in times},
            "value": self._column("value", "float64", np.nan),
            "text": coded("text", WORDS, "int8"),
            "detail": coded("detail", WORDS, "int8"),
        }
        return pd.DataFrame(columns, copy=False)

    def _column(self, name: str, dtype: str, empty: float) -> np.ndarray:
        column = np.empty(sum(self._sizes), dtype)
        stops = np.cumsum(self._sizes)
        for entry, size, stop in zip(self._entries, self._sizes, stops, strict=True):
            column[stop - size : stop] = entry.get(name, empty)
        return column
