"""Which day a time falls on, and whether a source's dates are real ones."""

from datetime import date, datetime

import numpy as np
import pandas as pd
from dateutil.tz import tzlocal

from ..errors import AtlasError
from ..records import OFFSET_ORIGIN
from ..sources.plain.times import on_the_wall

DAY = 86_400
ABSENT = "The source has no dates, only the time since admission"
SHIFTED = "The source's dates lie in the future, so they were shifted to hide who the patients are"


def days_of(stays: pd.DataFrame, stay: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Days since 1970, for times of these rows of `stays`. Instants are read in our own zone."""
    instants, seconds = (stays.clock == "utc").to_numpy()[stay], seconds.astype("int64")
    if instants.any():
        seconds[instants] = on_the_wall(seconds[instants], tzlocal())
    return seconds // DAY


def months_in(days: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each day's place among their months, and those in order, as in `2025-03`."""
    codes, distinct = pd.factorize(days.to_numpy())  # the calendar is slow, and days are few
    months, place = np.unique(distinct.view("M8[D]").astype("M8[M]"), return_inverse=True)
    return place[codes], pd.Index(months.astype(str))


def date_faults(stays: pd.DataFrame) -> np.ndarray:
    """For each stay ABSENT, SHIFTED or "". Offsets that were written as dates keep their origin."""
    absent = (stays.clock == "none") | (stays.admitted == OFFSET_ORIGIN)
    shifted = stays.admitted > pd.Timestamp.now() + pd.Timedelta(days=366)
    return np.select([absent, shifted], [ABSENT, SHIFTED], "")


def day_named(asked: str | date | None, last: bool = False) -> date | None:
    """A month stands for its first day, or its `last`."""
    if isinstance(asked, date):
        return asked.date() if isinstance(asked, datetime) else asked
    if not asked:
        return None
    try:
        if asked.count("-") != 1:
            return date.fromisoformat(asked)
        first = date.fromisoformat(f"{asked}-01")
    except ValueError:
        raise AtlasError(
            f"{asked!r} is no date. Write a day as 2025-03-31, or a month as 2025-03."
        ) from None
    return first.replace(day=pd.Timestamp(first).days_in_month) if last else first


def month_name(month: str) -> str:
    """`Mar 2025`, from `2025-03`."""
    return f"{date.fromisoformat(f'{month}-01'):%b %Y}"
