"""The numbers behind a figure or a table.

assets/figures.js sends what is on screen to pages/shell.py, which records the export and answers
with the file.
"""

import zlib
from base64 import b64decode, b64encode
from typing import Any

import pandas as pd
from dash import html, stringify_id

from core.errors import AtlasError
from core.export import csv_bytes

ComponentId = str | dict[str, Any]
STAY = "Stay"
"""The header of a figure's column of stay ids, by which the audit trail names them."""
_LARGEST_TABLE = 256 * 2**20


def download_button(label: str, grid_id: ComponentId = "") -> html.Button:
    """For the graph beside it, or else the named grid."""
    named: dict[str, Any] = {
        "aria-label": f"Download as CSV: {label}",
        "data-download": label,
        "data-grid": stringify_id(grid_id),
    }
    return html.Button("CSV", className="download", title="Download these numbers", **named)


def image_button(label: str) -> html.Button:
    """For the graph beside it."""
    named: dict[str, Any] = {"aria-label": f"Save as an image: {label}", "data-image": label}
    return html.Button("SVG", className="download", title="Save this image", **named)


def packed(table: pd.DataFrame) -> str:
    """A figure's table as it travels with it: the CSV to about seven digits, deflated."""
    if not table.columns.is_unique:
        raise ValueError(f"Each column needs a header of its own: {list(table.columns)}")
    if any(table.index.names):
        table = table.reset_index()
    columns = {
        name: cells.to_numpy("float32") if cells.dtype == "float64" else cells.array
        for name, cells in table.items()
    }
    return b64encode(zlib.compress(csv_bytes(pd.DataFrame(columns, copy=False)), 1)).decode()


def unpacked(sent: str) -> str:
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(b64decode(sent), _LARGEST_TABLE).decode()
    except (ValueError, zlib.error):
        text = ""
    if not (text and inflater.eof):
        raise AtlasError("This figure has no numbers yet.")
    return text


def table_numbers(columns: list[list[str]], rows: list[dict[str, Any]]) -> pd.DataFrame:
    """`columns` pairs each field with its header."""
    frame = pd.DataFrame(rows, columns=[field for field, _ in columns])
    return frame.set_axis([header or field for field, header in columns], axis="columns")
