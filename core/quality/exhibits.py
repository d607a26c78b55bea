"""The report's words, tables and run charts, for the page and for one HTML file."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..exhibits import Chart, Exhibit, Series, render
from ..wording import MISSING, capital, counted
from .calendar import month_name
from .figures import UNITS, Figure
from .isolates import UNIDENTIFIED
from .report import NOTICE, Report
from .sums import FEWEST_ISOLATES

VALUE = "Value (95% CI)"
_MOST_TICKS = 5
_OWN_MODEL = (
    "Expected deaths come from this source's other patients, so over its whole record the ratio is "
    "near 1 by construction."
)


def headline(report: Report) -> str:
    episodes, timely = report.figures["episodes"], report.figures["antibiotic_3h"]
    if not episodes.whole.total and episodes.unjudged:
        return f"{report.scope}: sepsis cannot be judged from what the source records."
    words = (
        f"{report.scope}: {counted(episodes.whole.count, 'sepsis episode')} in "
        f"{counted(int(episodes.whole.total), 'admission')}."
    )
    if timely.whole.total:
        words += f" An antibiotic came within 3 h in {timely.whole.counts}: {timely.text}."
    if timely.facts["ordered"]:
        words += f" For {timely.facts['ordered']:,}, the time is that of an order, not of a dose."
    return words


def summary(report: Report) -> Exhibit:
    figures = report.figures.values()
    table = {
        "Figure": [one.title for one in figures],
        "Count": [one.whole.counts for one in figures],
        VALUE: [one.text for one in figures],
        "Left out, or in doubt": [_remarks(one) for one in figures],
    }
    return Exhibit("summary", "The figures", pd.DataFrame(table), f"{_OWN_MODEL} {NOTICE}")


def by_ward(report: Report) -> Exhibit | None:
    """None for a single ward."""
    rows = [
        (one.title, ward, tally.counts, tally.text)
        for one in report.figures.values()
        for ward, tally in one.by_ward.items()
        if tally.total or tally.count
    ]
    table = pd.DataFrame(rows, columns=["Figure", "Ward", "Count", VALUE])
    note = "A stay counts wholly in one ward. A ward with no case that can be judged has no row."
    return Exhibit("wards", "By ward", table, note) if table.Ward.nunique() > 1 else None


def drugs(report: Report) -> Exhibit:
    whole = report.figures["therapy"]
    rows = [(one.title, f"{one.whole.count:,}", one.text) for one in report.drugs]
    table = pd.DataFrame(rows, columns=["Drug", "Days", "Per 1,000 patient-days (95% CI)"])
    note = f"In {counted(int(whole.whole.total), 'patient-day')}."
    if not whole.whole.total:
        note = f"{capital(whole.text)}."
    return Exhibit("drugs", "Days of therapy by drug", table if rows else None, note)


def antibiogram(report: Report) -> Exhibit:
    """A row for each species and drug. Those with too few isolates come after the others."""
    rows = []
    for species, figures in report.antibiogram.items():
        name = f"{species} ({report.isolates[species]:,})"
        few = [one for one in figures if one.whole.total < FEWEST_ISOLATES]
        rows += [(name, one.key, one.whole.counts, one.text) for one in figures if one not in few]
        rows += [(name, one.key, one.whole.counts, "too few") for one in few]
    columns = ["Species (patients)", "Drug", "Susceptible", "Share (95% CI)"]
    note = (
        "Each patient's first tested isolate of a species in the period, from 24 h before "
        "admission on, less screening swabs. Intermediate is not susceptible. Under "
        f"{FEWEST_ISOLATES} isolates are too few for a share."
    )
    if unidentified := report.isolates.get(UNIDENTIFIED):
        note += f" Left out: {counted(unidentified, 'isolate')} with no listed genus."
    if not rows:
        note = f"Cannot be judged: no isolate has susceptibilities on record. {note}"
    table = pd.DataFrame(rows, columns=columns) if rows else None
    return Exhibit("antibiogram", "Antibiogram", table, note)


def monthly(figure: Figure) -> pd.DataFrame:
    """`month`, `counts`, `text`, and `y` with `low` and `high` in the figure's unit."""
    rows = [
        (month, tally.counts, tally.text, *tally.scaled)
        for month, tally in figure.by_month.items()
        if tally.total
    ]
    return pd.DataFrame(rows, columns=["month", "counts", "text", "y", "low", "high"])


def run_chart(figure: Figure) -> Chart | None:
    """Each month's value and interval about their median. `x` counts months from 1970."""
    points = monthly(figure)
    if points.empty:
        return None
    x = points.month.to_numpy("M8[M]").view("int64")
    points = points.assign(x=x, low=points.low.fillna(points.y), high=points.high.fillna(points.y))
    ends = x[0] - 0.5, x[-1] + 0.5
    median = pd.DataFrame({"x": ends, "y": points.y.median()})
    ticks = range(x[0], x[-1] + 1, -(-(x[-1] - x[0] + 1) // _MOST_TICKS))
    return Chart(
        "",
        UNITS[figure.kind],
        ends,
        (0, 100 if figure.kind == "share" else max(1.05 * points.high.max(), 1)),
        (Series("Month, with 95% CI", 0, points, dots=True), Series("Median", 2, median)),
        x_labels={at: month_name(str(np.datetime64(at, "M"))) for at in ticks},
    )


def report_html(report: Report, source: str | None = None) -> str:
    """One file that asks for nothing else, and holds no id, name or patient's date."""
    return render(
        Path(__file__).with_name("report.html"),
        title="Sepsis quality report",
        cohort=source,
        simulated=report.simulated,
        verdict=headline(report),
        report=report,
        summary=summary(report),
        tables=[one for one in (by_ward(report), drugs(report), antibiogram(report)) if one],
        run_chart=run_chart,
        months=_months(report),
    )


def _months(report: Report) -> pd.DataFrame:
    """The run charts' counts, a row a month."""
    columns = {
        one.title: {month: tally.counts for month, tally in one.by_month.items()}
        for one in report.figures.values()
    }
    table = pd.DataFrame(columns, dtype="str").sort_index().fillna(MISSING).rename(index=month_name)
    return table.replace(r" (admissions?|expected|days?)$", "", regex=True).reset_index(
        names="Month"
    )


def _remarks(figure: Figure) -> str:
    unseen = "Counted as missed, though it may have been done before admission"
    causes = figure.unjudged | {"Still open": figure.due, unseen: figure.facts.get("partly_unseen")}
    return " ".join(f"{cause}: {count:,}." for cause, count in causes.items() if count)
