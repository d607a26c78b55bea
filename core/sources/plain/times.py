"""Times as people write them. One with an offset is an instant; one without stays as typed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, tzinfo
from functools import lru_cache
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...concepts.answers import is_missing
from ...records import OFFSET_ORIGIN, TIME
from ..cells import Cells
from ..numbers import Mark, read_numbers
from ..options import DateOrder

CLOCKS = ("", "local", "utc", "none")
EMPTY, LOCAL, UTC, ELAPSED, UNREADABLE, EITHER_ORDER, BARE_NUMBER, EITHER_MARK = range(8)
NEVER = np.iinfo("int64").min
SECONDS = {
    **dict.fromkeys(("s", "sec", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}

_DAY = 86400
_EPOCH = date(1970, 1, 1).toordinal()
_EARLIEST, _LATEST = (np.datetime64(year, "s").astype("int64") for year in ("1800", "2900"))
_MONTHS = "january february march april may june july august september october november december"
_PARTS = r"^(?P<day>.*?)(?:(?:[ T,_:]+| at )(?P<clock>\d\d?[:h]\d\d.*|\d\d?\.\d\d(?:\.\d\d)?|\d\d? ?[AaPp][Mm]))?$"  # noqa: E501
_COMPACT = r"^((?:19|2[01])\d{6})[T ]?(\d\d)(\d\d)(\d\d)?"  # as in HL7: 202403010800
_NO_COLON = r"^(\d{1,4}[-/.]\d\d?[-/.]\d{2,4})[T ](\d\d)(\d\d)(?: ?h(?:rs?)?)?$"
_HOUR_ALONE = r"^(\d{4}-\d\d-\d\d[T ]\d\d)(Z?)$"
_MIDNIGHT = re.compile(r"[T ]00:00(:00(\.0+)?)?$")
_DAY_WORD = r"(?i)^d(?:ay)? ?"
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_CLOCK = re.compile(
    r"(\d\d?)(?:[:.h](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?)? ?(?:([ap])\.?m\.?)? ?"
    r"(z|utc|gmt)? ?(?:([-+])(\d\d?):?(\d\d)?)?"
)


@dataclass(frozen=True)
class Times:
    seconds: np.ndarray
    """NEVER where there is no time."""
    kind: np.ndarray
    """A place in CLOCKS, or why the cell gives no time."""

    def take(self, rows: np.ndarray) -> "Times":
        return Times(self.seconds.take(rows), self.kind.take(rows))


def read_times(
    cells: Cells, order: str | None, unit: str = "", dates: bool = True, mark: Mark | None = None
) -> Times:
    """`unit` is that of times counted from admission; `dates` says that the header names dates."""
    if not unit:
        with suppress(pa.ArrowInvalid):
            return _iso(cells.texts).take(cells.codes)
    days, clocks = _days_and_clocks(cells.texts)
    day = days.each(lambda text: _day(text, order), "int64").reshape(-1, 2)
    clock = clocks.each(_clock, "int64").reshape(-1, 2)
    kind = np.where(day[:, 1] == LOCAL, clock[:, 1], day[:, 1]).astype("int8")
    seconds = day[:, 0] * _DAY + clock[:, 0]
    kind[(kind == EMPTY) & clocks.filled] = UNREADABLE
    unread = np.flatnonzero((kind == UNREADABLE) | (bool(unit) & ~clocks.filled & (kind != EMPTY)))
    if len(unread):
        dates = dates or bool((kind == LOCAL).any())
        seconds[unread], kind[unread] = _counted(
            cells.texts.take(unread), unit, seconds[unread], kind[unread], dates, mark
        )
    timed = (kind > EMPTY) & (kind < UNREADABLE)
    kind[timed & ((seconds < _EARLIEST) | (seconds > _LATEST))] = UNREADABLE
    seconds[(kind == EMPTY) | (kind >= UNREADABLE)] = NEVER
    return Times(seconds, kind).take(cells.codes)


def are_times_of_day(cells: Cells) -> bool:
    return bool(
        pc.match_substring_regex(cells.texts, r"^(\d\d?[:.h]\d\d([^.]|$)|\d{3,4}$)").true_count
    )


def are_day_numbers(cells: Cells) -> bool:
    numbered = pc.match_substring_regex(cells.texts, _DAY_WORD + r"\d+$|^-?\d{1,3}(\.0)?$")
    return 2 * numbered.true_count >= len(cells.texts) > 0


def joined_times(days: Cells, clocks: Cells, counted: bool) -> Cells:
    """From a date, or with `counted` a study day, and a time of day such as 23:00 or 2300."""

    def join(day: str, clock: str) -> str:
        if clock.isdecimal() and len(clock) <= 4:
            clock = f"{clock.zfill(4)[:2]}:{clock.zfill(4)[2:]}"
        number, (seconds, kind) = re.sub(_DAY_WORD, "", day), _clock(clock)
        if counted and re.fullmatch(r"-?\d{1,3}", number) and kind == LOCAL:
            return f"{int(number) * _DAY + seconds} s"
        return f"{_MIDNIGHT.sub('', day)} {clock}".strip()

    codes, pairs = days.paired(clocks)
    return Cells.of(join(*pair) for pair in pairs).take(codes)


def orders_shown(columns: Iterable[Cells]) -> dict[DateOrder, str]:
    """Each order of day and month that some date proves, with that date."""
    shown: dict[DateOrder, str] = {}
    for cells in columns:
        texts = cells.texts.filter(pc.match_substring_regex(cells.texts, r"^\D*\d\d?[-/]"))
        for text in _days_and_clocks(texts)[0].distinct:
            fits = [order for order in get_args(DateOrder) if _day(text, order)[1] == LOCAL]
            if len(fits) == 1:
                shown.setdefault(fits[0], text)
    return shown


def on_the_wall(instants: np.ndarray, zone: tzinfo) -> np.ndarray:
    """What the clocks in that zone showed."""
    local = pd.DatetimeIndex(instants.view(TIME), tz="UTC").tz_convert(zone).tz_localize(None)
    return local.to_numpy(TIME).view(instants.dtype)


def _iso(texts: pa.Array) -> Times:
    """The quick way, when every cell is ISO 8601 and of one kind."""
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    first = next((text.as_py() for text in texts if text.is_valid), "")
    instant = first.endswith("Z") or "+" in first or first.count("-") > 2
    moments = texts.cast(pa.timestamp("s", "UTC" if instant else None)).cast(pa.int64())
    seconds = moments.fill_null(NEVER).to_numpy()
    kind = np.where(seconds == NEVER, EMPTY, UTC if instant else LOCAL).astype("int8")
    absurd = (kind != EMPTY) & ((seconds < _EARLIEST) | (seconds > _LATEST))
    kind[absurd] = UNREADABLE
    return Times(np.where(absurd, NEVER, seconds), kind)


def _days_and_clocks(texts: pa.Array) -> tuple[Cells, Cells]:
    """Apart, because a million times hold few dates and few times of day."""
    if pc.match_substring_regex(texts, _COMPACT).true_count:
        texts = pc.replace_substring_regex(texts, _COMPACT, r"\1 \2:\3:\4")
        texts = pc.replace_substring_regex(texts, r":($|[^\d])", r"\1")
    texts = pc.replace_substring_regex(texts, _NO_COLON, r"\1 \2:\3")
    texts = pc.replace_substring_regex(texts, _HOUR_ALONE, r"\1:00\2")
    parts = pc.extract_regex(texts, "(?s)" + _PARTS)
    codes = np.arange(len(texts), dtype="int32")
    return Cells.merged(codes, parts.field("day")), Cells.merged(codes, parts.field("clock"))


@lru_cache(maxsize=1 << 16)
def _day(text: str, order: str | None) -> tuple[int, int]:
    """Days since 1970, and the kind."""
    if is_missing(text):
        return 0, EMPTY
    text = unicodedata.normalize("NFKC", text).casefold()
    days = set()
    for year, month, day in _readings(text, order):
        with suppress(ValueError):
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            days.add(date(int(year) + century, int(month), int(day)).toordinal() - _EPOCH)
    return (days.pop(), LOCAL) if len(days) == 1 else (0, EITHER_ORDER if days else UNREADABLE)


def _readings(text: str, order: str | None) -> list[tuple[str, str, str]]:
    if (found := _YEAR_FIRST.fullmatch(text)) and (found[2] or len(text) == 8):
        return [(found[1], found[3], found[4])]
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        both = {"dmy": (year, second, first), "mdy": (year, first, second)}
        order = order or ("dmy" if mark == "." else None)  # nobody puts the month first with dots
        return [both[order]] if order else list(both.values())
    numbers = re.findall(r"\d+", text)
    months = [
        str(number)
        for word in re.findall(r"[^\W\d]{3,}", text)
        for number, month in enumerate(_MONTHS.split(), 1)
        if month.startswith(word)
    ]
    if len(months) != 1 or len(numbers) != 2 or max(map(len, numbers)) > 4:
        return []
    day, year = sorted(numbers, key=lambda number: len(number) == 4)
    return [(year, months[0], day)]


@lru_cache(maxsize=1 << 17)
def _clock(text: str) -> tuple[int, int]:
    """Seconds since midnight, less any offset, and the kind."""
    found = _CLOCK.fullmatch(unicodedata.normalize("NFKC", text).casefold().replace("−", "-"))
    if found is None:
        return 0, UNREADABLE if text else LOCAL
    hour, minute = int(found[1]), int(found[2] or 0)
    second = float((found[3] or "0").replace(",", "."))
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4] == "p")
    seconds = hour * 3600 + minute * 60 + round(second)
    offset = int(found[7] or 0) * 3600 + int(found[8] or 0) * 60
    if seconds > _DAY or minute > 59 or second >= 61 or offset > 15 * 3600:
        return 0, UNREADABLE
    return seconds + (offset if found[6] == "-" else -offset), UTC if found[5] or found[
        6
    ] else LOCAL


def _counted(
    texts: pa.Array,
    unit: str,
    seconds: np.ndarray,
    kind: np.ndarray,
    dates: bool,
    mark: Mark | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Times that are numbers: since admission, a spreadsheet's days, or Unix time."""
    texts = pc.replace_substring_regex(texts, _DAY_WORD, "") if SECONDS.get(unit) == _DAY else texts
    numbers = read_numbers(texts, mark)
    kind = np.where(numbers.unsettled, EITHER_MARK, kind)
    number = np.where(np.abs(numbers.value) < 1e14, numbers.value, np.nan)
    step = np.full(len(number), float(SECONDS.get(unit, 0)))
    for place, typed in numbers.units.items():
        step[place] = SECONDS.get(typed.casefold(), np.nan)
    counted = ~np.isnan(number * step)
    # Each range covers about 1980 to 2090, and no plausible count of hours or minutes.
    serial = (number > 29000) & (number < 70000)
    # Seconds since admission reach that range too, but are whole or begin below it.
    serial &= dates or ((number[serial] % 1).any() and not (number[step == 0] <= 29000).any())
    readings = (
        (step > 0, ELAPSED, number * step + OFFSET_ORIGIN.timestamp()),
        (serial, LOCAL, (number - 25569) * _DAY),
        ((number > 3e8) & (number < 4e9), UTC, number),
        ((number > 3e11) & (number < 4e12), UTC, number / 1000),
    )
    chosen = [counted & fits for fits, _, _ in readings]
    kind = np.select([*chosen, counted], [*(r[1] for r in readings), BARE_NUMBER], kind)
    return np.select(chosen, [r[2] for r in readings], seconds).round().astype("int64"), kind
