"""Who sends what, what is rejected, and which kinds of row have stopped."""

from typing import Any

import pandas as pd
from dash import html

from components.numbers import duration
from components.table import Column, column, table
from core.concepts.variables import label_of
from core.ward.desk import traffic
from core.ward.desk.desk import DOUBTED, REJECTIONS, Desk
from core.wording import counted, listed

_MOST_REASONS = 50
_WRAPS: dict[str, Any] = {"wrapText": True, "autoHeight": True, "cellClass": "wraps"}
COLUMNS: dict[str, list[Column]] = {
    "senders": [
        column("sender", "Sender", flex=1.3, **_WRAPS),
        column("last", "Last message"),
        column("rate", "A minute", 1, flex=0.7),
        column("types", "Messages by type", flex=3, **_WRAPS),
        column("rejections", "Rejections", 0, flex=0.7, minWidth=110),
    ],
    "rejections": [
        column("sender", "Sender", **_WRAPS),
        column("reason", "Reason", flex=2, **_WRAPS),
        column("total", "Count", 0, flex=0.5),
        column("last", "Last"),
    ],
    "kinds": [
        column("kind", "Kind", flex=1.5, minWidth=190),
        column("rows", "Rows", 0, flex=0.6),
        column("last", "Last came", flex=1.4, cellClassRules={"troubled": "params.data.overdue"}),
    ],
}


def ago(moment: float | None, now: float) -> str:
    if moment is None:
        return "never"
    seconds = max(now - moment, 0)
    return f"{seconds:.0f} s ago" if seconds < 60 else f"{duration(seconds / 3600)} ago"


def listings(desk: Desk) -> dict[str, pd.DataFrame]:
    now = desk.clock()
    senders = [
        (one.sender, ago(one.last, now), one.rate, _by_type(one.types), one.rejections)
        for one in traffic.senders(desk)
    ]
    rejections = [
        (one.sender, one.label, one.total, ago(one.last, now))
        for one in sorted(desk.tallies.of(REJECTIONS), key=lambda one: -one.last)[:_MOST_REASONS]
    ]
    rejections += [
        ("Of those above", f"size or unit of {label_of(one.label)}", one.total, ago(one.last, now))
        for one in desk.tallies.of(DOUBTED)
    ]
    kinds = [
        (one.kind, one.rows, "Overdue: " * one.overdue + ago(one.last, now), one.overdue)
        for one in traffic.kinds(desk)
    ]
    fields = {name: [one["field"] for one in columns] for name, columns in COLUMNS.items()}
    return {
        "senders": pd.DataFrame(senders, columns=fields["senders"]),
        "rejections": pd.DataFrame(rejections, columns=fields["rejections"]),
        "kinds": pd.DataFrame(kinds, columns=[*fields["kinds"], "overdue"]),
    }


def traffic_table(name: str, listing: pd.DataFrame) -> html.Div:
    label, growing = name.capitalize(), {"domLayout": "autoHeight"}
    return table(f"feed-{name}", listing, COLUMNS[name], label=label, dashGridOptions=growing)


def headline(found: dict[str, pd.DataFrame], desk: Desk) -> str:
    senders, kinds = found["senders"], found["kinds"]
    if senders.empty:
        return "Nothing has been counted yet. Send a first message, and it shows here."
    overdue = listed([kind.lower() for kind in kinds.kind[kinds.overdue]])
    rate = f"{counted(len(senders), 'sender')}, {senders.rate.sum():,.1f} messages a minute."
    if waiting := desk.waiting.size():
        rate += f" Rows that wait for a mapping: {waiting:,}."
    return f"{rate} Overdue: {overdue}." if overdue else rate


def _by_type(types: dict[str, int]) -> str:
    return " · ".join(f"{kind}: {count:,}" for kind, count in types.items())
