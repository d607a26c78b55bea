"""What each benchmark yields, and how it takes a time."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Measurement:
    feature: str
    interface: str
    """One of page, command, Python, HTTP, MLLP."""
    input: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    beside: str = ""
    """The peer or baseline measured in the same run, with its figure."""

    @property
    def met(self) -> bool:
        under = self.at_most is None or self.value <= self.at_most
        return under and (self.at_least is None or self.value >= self.at_least)


def data_folder() -> Path:
    """The open data sets, laid out as the tests expect them."""
    return Path(os.environ["ATLAS_TEST_DATA"])


def seconds(
    work: Callable[[], object],
    repeats: int = 1,
    percentile: float = 50,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return float(np.percentile(times, percentile))
