"""A chart as plain numbers, which a report draws as SVG and a page as a figure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

COLOURS = ("#2b7bc4", "#e69f00", "#566372", "#009e73")
"""By `Series.look`. Each also has its own kind of line, for print in grey."""


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    look: int
    points: pd.DataFrame
    """`x` and `y`, and `low` and `high` and `n` patients if it has a 95% interval."""
    dots: bool = False
    """Points with bars, in place of a line with a band."""
    steps: bool = False
    """Each value holds until the next."""

    @property
    def line(self) -> pd.DataFrame:
        """The points, with the corners of any steps."""
        if not self.steps:
            return self.points
        twice = self.points.loc[self.points.index.repeat(2)]
        return twice[:-1].assign(x=twice.x.to_numpy()[1:])


@dataclass(frozen=True, eq=False)
class Chart:
    x_title: str
    y_title: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    series: tuple[Series, ...]
    at_risk: pd.DataFrame | None = None
    """Rows of counts, under the values of x at which they were made. Its index names them."""
    x_labels: dict[float, str] | None = None
    """Words for the ticks of x, such as months. Only a report draws them."""


def ticks(low: float, high: float) -> list[float]:
    """At most eight round numbers within the range."""
    steps = 10 ** np.floor(np.log10((high - low) / 7)) * np.array([1, 2, 5, 10])
    step = steps[steps >= (high - low) / 7][0]
    return [n * step for n in range(int(np.ceil(low / step)), int(high / step + 1e-9) + 1)]
