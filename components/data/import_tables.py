"""How each name and each word of a source was understood, as tables that the user can correct."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd
from dash import html

from components.table import Column, column, table
from core.sources.plain.declarations import NEW_VARIABLE
from core.sources.plain.mapping import Entry, correction
from core.sources.preview import FILE_MEANINGS, Preview

from .remedies import for_the_page

NAMES, WORDS = "import-grid", "import-words"
EDITING = {
    "singleClickEdit": True,
    "stopEditingWhenCellsLoseFocus": True,
    "suppressScrollOnNewData": True,
}
_CORRECTABLE: dict[str, Any] = {"editable": True, "cellClass": "correctable"}


def short_name(table: str) -> str:
    """A sheet's name without that of its workbook."""
    return table.rpartition(", sheet ")[2]


def meaning_columns(meanings: dict[str, str], pumps: bool) -> list[Column]:
    """For rows with `means`, its `label`, `unit`, `concentration`, `pumped` and `lacks_unit`."""
    return [
        column(
            "means",
            "Read as",
            flex=1.3,
            minWidth=120,
            cellEditor={"function": "NativeSelect"},
            cellEditorParams={"values": list(meanings.items())},
            valueFormatter={"function": "params.data.label || 'choose…'"},
            **_CORRECTABLE,
        ),
        column("unit", "Unit", valueFormatter={"function": "params.value || '–'"}, **_CORRECTABLE),
        column(
            "concentration",
            "Concentration",
            minWidth=120,
            hide=not pumps,
            editable={"function": "params.data.pumped"},
            cellClassRules={"correctable": "params.data.pumped"},
            valueFormatter={"function": "params.data.pumped ? params.value || 'type it…' : ''"},
        ),
    ]


def edited_name(change: dict[str, Any], corrections: list[Entry]) -> Entry:
    """What an edit in those columns says, with what was said of that name before."""
    row, edited = change["data"], change["colId"]
    said = next((entry for entry in corrections if entry["name"] == row["name"]), {})
    typed = {key: said.get(key, "") for key in ("unit", "concentration")}
    if edited == "means":
        typed = dict.fromkeys(typed, "")
        # Stated, so that a saved mapping stores the next file's values in the same unit.
        if row["means"] == NEW_VARIABLE and not change.get("oldValue"):
            typed["unit"] = row["unit"].partition(", ")[0]
    else:
        typed[edited] = (row[edited] or "").strip()
    overrules = not row["lacks_unit"] and not row["pumped"]
    return correction(row["name"], row["means"], overrules=overrules, **typed)


def word_column() -> Column:
    return column(
        "means",
        "Means",
        flex=1.5,
        cellEditorSelector={"function": "wordEditor(params.data.choices)"},
        valueFormatter={"function": "params.value || 'say what it means…'"},
        **_CORRECTABLE,
    )


def word_choices(words: Sequence[str]) -> list[tuple[str, str]]:
    return [(word, word.replace("_", " ")) for word in words]


def names_table(preview: Preview) -> list[Any]:
    if not preview.names:
        return []
    names = pd.DataFrame(map(asdict, preview.names))
    lost = names.left_out.map("{:,}".format) + " of " + names["values"].map("{:,}".format)
    names["result"] = (lost + " left out: " + names.why).where(names.left_out > 0, "")
    names["result"] = names.result.map(for_the_page)
    names["table"] = names.table.map(short_name)
    names["label"] = names.means.map(FILE_MEANINGS)
    columns = [
        column("table", "Table", hide=names.table.nunique() == 1, tooltipField="table"),
        column("name", "Name in the file", flex=1.3, minWidth=140, tooltipField="name"),
        *meaning_columns(FILE_MEANINGS, bool(names.pumped.any())),
        column(
            "result", "Faults", flex=2.2, minWidth=210, cellClass="troubled", tooltipField="result"
        ),
        column("example", "Example"),
        column("becomes", "Stored as", flex=1.6, minWidth=160, tooltipField="becomes"),
    ]
    scope = "From the first rows of each table. " if preview.partial else ""
    advice = (
        "Click a meaning or a unit to correct it. With no unit, the standard one is used. To keep "
        "a study's own data, choose New variable for what is measured over time, or New fact for "
        "what a stay has once. A fact's unit may also be “number”, “text” or “time”."
    )
    return [
        table(NAMES, names, columns, label="How each name was understood", dashGridOptions=EDITING),
        html.P(scope + advice, className="note"),
    ]


def words_table(preview: Preview) -> list[Any]:
    if not preview.words:
        return []
    words = pd.DataFrame(map(asdict, preview.words)).assign(means="")
    words["label"] = words.variable.map(preview.own.label)
    words["choices"] = pd.Series([word_choices(own.choices) for own in preview.words])
    columns = [
        column("label", "Under"),
        column("word", "Word in the file", flex=1.5),
        column("count", "Rows", 0, flex=0.5),
        word_column(),
    ]
    return [
        html.H3("Words that were not understood"),
        table(
            WORDS, words, columns, label="Unknown words", visible_rows=8, dashGridOptions=EDITING
        ),
        html.P("These rows are left out until their word has a meaning.", className="note"),
    ]
