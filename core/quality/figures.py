"""One figure of the report: a count over a total, with its interval, by month and by ward."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..stats.estimate import Z_95, Estimate, estimate_text, proportion
from ..wording import MISSING, counted

Kind = Literal["share", "episodes", "deaths", "days"]
CANNOT = "cannot be judged"
SCALES: dict[Kind, int] = {"share": 100, "episodes": 100, "deaths": 1, "days": 1000}
UNITS: dict[Kind, str] = {
    "share": "%",
    "episodes": "Per 100 admissions",
    "deaths": "Observed / expected",
    "days": "Per 1,000 patient-days",
}


@dataclass(frozen=True)
class Tally:
    kind: Kind
    count: int
    total: float
    estimate: Estimate
    """Of count / total, unscaled."""

    @property
    def scaled(self) -> tuple[float, float, float]:
        """The value and its interval, in the figure's unit."""
        found, scale = self.estimate, SCALES[self.kind]
        return found.value * scale, found.low * scale, found.high * scale

    @property
    def counts(self) -> str:
        total = {
            "share": f"of {self.total:,.0f}",
            "episodes": f"in {counted(int(self.total), 'admission')}",
            "deaths": f"against {self.total:,.1f} expected",
            "days": f"in {counted(int(self.total), 'day')}",
        }
        return f"{self.count:,} {total[self.kind]}" if self.total or self.count else MISSING

    @property
    def text(self) -> str:
        if self.kind == "share":
            return estimate_text(self.estimate, percent=True)
        decimals = {"episodes": 1, "deaths": 2, "days": 0}[self.kind]
        return estimate_text(Estimate(*self.scaled, self.estimate.n), decimals)


@dataclass(frozen=True, eq=False)
class Figure:
    key: str
    title: str
    kind: Kind
    rows: pd.DataFrame = field(repr=False)
    """`stay`, `month`, `ward`, and what each row adds to the `count` and to the `total`."""
    note: str = ""
    unjudged: dict[str, int] = field(default_factory=dict)
    """How many are in neither the count nor the total, by the reason."""
    due: int = 0
    """How many more are still open."""
    facts: dict[str, int] = field(default_factory=dict)
    """The counts that the note gives in words."""

    @cached_property
    def whole(self) -> Tally:
        return _tally(self.kind, self.rows)

    @cached_property
    def by_month(self) -> dict[str, Tally]:
        return self._by("month")

    @cached_property
    def by_ward(self) -> dict[str, Tally]:
        return self._by("ward")

    @property
    def text(self) -> str:
        if self.whole.total or self.whole.count:
            return self.whole.text
        return CANNOT if self.unjudged else "still open" if self.due else "no cases"

    def as_json(self, parts: bool = True) -> dict[str, Any]:
        """With `parts`, by month and ward too. A share's value is from 0 to 1."""
        found = {"key": self.key, "title": self.title, **_as_json(self.whole)}
        if not parts:
            return found
        return found | {
            "cannot_be_judged": sum(self.unjudged.values()),
            "why_not": self.unjudged,
            "due": self.due,
            **self.facts,
            "note": self.note,
            "by_month": [{"month": at, **_as_json(one)} for at, one in self.by_month.items()],
            "by_ward": [{"ward": at, **_as_json(one)} for at, one in self.by_ward.items()],
        }

    def _by(self, column: str) -> dict[str, Tally]:
        groups = self.rows[["stay", "count", "total", column]].groupby(column, observed=True)
        return {str(name): _tally(self.kind, rows) for name, rows in groups}


def _as_json(tally: Tally) -> dict[str, Any]:
    count, total = {
        "share": ("met", "eligible"),
        "episodes": ("episodes", "admissions"),
        "deaths": ("observed", "expected"),
        "days": ("days_of_therapy", "patient_days"),
    }[tally.kind]
    numbers = np.divide(tally.scaled, 100 if tally.kind == "share" else 1)
    return {
        count: tally.count,
        total: round(tally.total, 3) if tally.kind == "deaths" else int(tally.total),
        **dict(zip(("value", "low", "high"), numbers.round(4), strict=True)),
    }


def _tally(kind: Kind, rows: pd.DataFrame) -> Tally:
    count, total = int(rows["count"].sum()), float(rows.total.sum())
    if not total:
        found = Estimate.bare()
    elif kind == "share":
        found = proportion(count, int(total))
    else:
        low, high = _poisson_bounds(count)
        if kind == "days" and count:
            error = _clustered_error(rows, count / total) / count
            low, high = count * np.exp(-Z_95 * error), count * np.exp(Z_95 * error)
        found = Estimate(count / total, low / total, high / total, len(rows))
    return Tally(kind, count, total, found)


def _poisson_bounds(count: int) -> tuple[float, float]:
    """Garwood's exact 95% interval."""
    from scipy.special import gammaincinv

    return gammaincinv(count, 0.025) if count else 0.0, gammaincinv(count + 1, 0.975)


def _clustered_error(rows: pd.DataFrame, rate: float) -> float:
    """Of the count. A stay's days of therapy come together, so Poisson's would be far too small."""
    misfit = (rows["count"] - rate * rows.total).groupby(rows.stay).sum()
    stays = len(misfit)
    return np.sqrt((misfit**2).sum() * stays / (stays - 1)) if stays > 1 else np.nan
