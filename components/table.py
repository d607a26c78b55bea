"""The one table: AG Grid, sortable, with its rows as a download."""

from collections.abc import Sequence
from typing import Any

import dash_ag_grid as dag
import orjson
import pandas as pd
from dash import html

from .downloads import ComponentId, download_button
from .frame import group

Column = dict[str, Any]
WRAPS: dict[str, Any] = {
    "wrapText": True,
    "autoHeight": True,
    "cellStyle": {"lineHeight": "1.4", "padding": 6},
}
"""For a `column` of sentences."""
_ROW_HEIGHT = 32


def column(
    field: str, header: str, decimals: int | None = None, percent: bool = False, **more: Any
) -> Column:
    """Give `decimals` for a number. `more` takes any of AG Grid's column options."""
    made: Column = {"field": field, "headerName": header}
    if decimals is not None:
        written = f"d3.format(',.{decimals}f')(params.value)"
        if percent:
            written = f"percent(params.value, {decimals})"
            made["context"] = {"percent": True}  # so that its download is in percent too
        shown = f"params.value == null ? '–' : {written}"
        made |= {"type": "rightAligned", "valueFormatter": {"function": shown}}
    return made | more


def patient_column(cohort: str, hour: int | None = None) -> Column:
    """Stay ids that link to their patient pages, at that hour."""
    link = {"cohort": cohort, "hour": hour}
    return column("stay_id", "Stay", cellRenderer="PatientLink", cellRendererParams=link)


def rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A frame as a table's `rowData`."""
    return orjson.loads(frame.to_json(orient="records", date_format="iso", double_precision=15))


def grid(id: ComponentId, columns: Sequence[Column], height: int | str, **more: Any) -> dag.AgGrid:
    fixed_header = "headerHeight" in more.get("dashGridOptions", {})  # quicker: nothing to measure
    options = {
        "rowHeight": _ROW_HEIGHT,
        "headerHeight": _ROW_HEIGHT + 2,
        "localeText": {"noRowsToShow": "None"},
        "animateRows": False,
        "enableCellTextSelection": True,
        "ensureDomOrder": True,
        "suppressFieldDotNotation": True,
        "suppressMovableColumns": True,
        **more.pop("dashGridOptions", {}),
    }
    wrapped = {"wrapHeaderText": True, "autoHeaderHeight": not fixed_header}
    return dag.AgGrid(
        id=id,
        columnDefs=list(columns),
        defaultColDef={"flex": 1, "minWidth": 90, "cellDataType": False, **wrapped},
        dashGridOptions=options,
        style={"height": height},
        **more,
    )


def table(
    id: ComponentId,
    frame: pd.DataFrame,
    columns: Sequence[Column] | None = None,
    *,
    label: str,
    visible_rows: int = 12,
    **more: Any,
) -> html.Div:
    """As tall as its rows, up to `visible_rows`. `more` goes to `dash_ag_grid.AgGrid`."""
    if columns is None:
        columns = [
            column(name, name, 2 if frame[name].dtype.kind == "f" else None)
            for name in frame.columns
        ]
    short = 0 < len(frame) <= visible_rows
    # Always named, since a grid that is drawn again keeps any option that is not.
    layout = {"domLayout": "autoHeight" if short else "normal"}
    more["dashGridOptions"] = layout | more.get("dashGridOptions", {})
    grows = more["dashGridOptions"]["domLayout"] == "autoHeight"
    height = "auto" if grows else _ROW_HEIGHT * (visible_rows + 1) + 20
    cells = grid(id, columns, height, rowData=rows(frame), **more)
    return group(label, cells, download_button(label, id), look="data-table")
