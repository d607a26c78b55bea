"""The feed's codes and words, unknown or mapped, and what a change would do to them."""

from typing import Any

import pandas as pd
from dash import html

from components.data.import_tables import EDITING, meaning_columns, word_choices, word_column
from components.frame import button
from components.table import Column, column, table
from core.concepts.variables import of_kind
from core.sources.plain.mapping import Entry
from core.sources.plain.names import IGNORE
from core.sources.plain.unknown_words import UnknownWord
from core.sources.plain.vocabulary import ROLES
from core.sources.preview import MEANINGS
from core.ward.desk.choices import FeedMapping
from core.ward.unknowns import Outcome, Unknown, is_removal, subject_of
from core.wording import counted

from .traffic import ago

CODES, WORDS, UNMAP = "feed-codes", "feed-words", "(no mapping)"
_MEANINGS = {name: label for name, label in MEANINGS.items() if name not in ROLES.values()}
_COUNTS = [
    column("seen", "Seen", 0, flex=0.5, minWidth=75),
    column("waiting", "Waiting", 0, flex=0.5, minWidth=85),
    column("last", "Last", flex=0.7, minWidth=80),
    column("example", "Example", flex=1.2, tooltipField="example"),
]
_ALREADY_READ = (
    "Rows that were already stored stay as they were read, even if their mapping was wrong: "
    "only their sender can correct or retract them. Waiting rows come through, those that are "
    "still rejected wait on, and ignored ones are deleted. An ignored result shows on its tile "
    "only if its sender flags it as critical."
)


def mapping_tables(codes: list[dict[str, Any]], words: list[dict[str, Any]]) -> list[html.Div]:
    name = column("name", "Code", flex=2.6, minWidth=130, tooltipField="name")
    word = [column("under", "Under", flex=0.8), column("word", "Word", flex=1.2, minWidth=150)]
    meanings = meaning_columns({UNMAP: UNMAP, **_MEANINGS}, pumps=True)
    return [
        _editable(CODES, "Codes", codes, [name, *_COUNTS, *meanings]),
        _editable(WORDS, "Words and units", words, [*word, *_COUNTS, word_column()]),
    ]


def _editable(id: str, label: str, rows: list[dict[str, Any]], columns: list[Column]) -> html.Div:
    options = EDITING if rows else EDITING | {"domLayout": "autoHeight"}
    shown: dict[str, Any] = {"getRowId": "params.data.key", "dashGridOptions": options}
    return table(id, pd.DataFrame(rows), columns, label=label, visible_rows=10, **shown)


def mapping_rows(
    unknowns: list[Unknown], entries: list[Entry], kept: FeedMapping, now: float
) -> tuple[list[dict[str, Any]], ...]:
    """What waits comes first, and then the rest of the `entries`."""
    said, found = {subject_of(one): one for one in entries}, {one[:2]: one for one in unknowns}
    examples = {one["of"]: one for one in kept.examples}
    codes, words = [], []
    for about, word in dict.fromkeys([*found, *said]):
        entry, example = said.get((about, word), {}), examples.get(word, {})
        row: dict[str, Any] = {"key": f"{about}={word}", "lacks_unit": "unit" not in example}
        row["example"] = " ".join(filter(None, map(example.get, ("value", "unit"))))
        if one := found.get((about, word)):
            row |= {"seen": one.seen, "waiting": one.waiting, "example": one.example}
            row |= {"last": one.last and ago(one.last, now), "lacks_unit": not one.unit}
        means = entry.get("means", "")
        if about == "variable":
            factor = f" × {entry['factor']}" if entry.get("factor", "") not in ("", "1") else ""
            label = MEANINGS.get(means, means) + factor
            codes.append({**entry, **row, "name": word, "means": means, "label": label})
            codes[-1]["pumped"] = means in of_kind("rate")
        else:
            own = UnknownWord(about, word, 0).choices
            row["choices"] = word_choices((UNMAP, IGNORE, *own)) if own else []
            row |= {"variable": about, "under": MEANINGS.get(about, about), "word": word}
            words.append(row | {"means": means.partition("=")[2]})
    return codes, words


def trial(changes: list[Entry], outcomes: list[Outcome]) -> list[Any]:
    shown = {one.name for one in outcomes}
    rest = [
        Outcome(one["name"], "no example tried", "unknown" if is_removal(one) else worded(one), 0)
        for one in changes
        if one["name"] not in shown
    ]
    rejected = {"troubled": "params.data.rejected"}
    columns = [
        column("sent", "Sent", flex=2, tooltipField="sent"),
        column("becomes", "Would be stored as", flex=2, cellClassRules=rejected),
        column("name", "By the mapping of", flex=1.5, tooltipField="name"),
        column("rows", "Rows like it", 0, flex=0.6),
    ]
    frame = pd.DataFrame([*outcomes, *rest], columns=Outcome._fields)
    actions = [button("Apply", "feed-apply", primary=True), button("Discard", "feed-discard")]
    return [
        html.H3(f"{counted(len(changes), 'change')}, not yet applied: check each value and unit"),
        table("feed-outcomes", frame, columns, label="What would be stored", visible_rows=5),
        html.Div([*actions, html.P(_ALREADY_READ, className="note")], className="feed-actions"),
    ]


def worded(entry: Entry) -> str:
    extras = (
        f"{name} {entry[name]}" for name in ("unit", "factor", "concentration") if entry.get(name)
    )
    return ", ".join(filter(None, [entry.get("means", ""), *extras]))
