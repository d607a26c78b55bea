"""The empty frame of the ward screen, which assets/ward.js fills and keeps up to date."""

import hashlib
import json
import uuid
from functools import cache
from pathlib import Path
from typing import Any

import dash
from dash import html

from core.ward.trend import TREND_HOURS

from ..graph import graph

_HERE = Path(__file__).parent
_KEY = (
    f"The centre is the reference zone, and trails cover {TREND_HOURS} h. A filled value is "
    "critical, a shaded one clearly abnormal, and one in grey italics old. A dash is not measured. "
    "Pressor is all vasopressors as norepinephrine, in µg/kg/min."
)


@cache
def build() -> str:
    """Changes with anything that an open screen has loaded, which then reloads itself."""
    digest = hashlib.sha256(dash.__version__.encode())
    for path in [Path(__file__), *sorted((_HERE.parent.parent / "assets").glob("*.*"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def ward_frame(ward: str, order: str, kiosk: bool) -> html.Div:
    """An empty `ward` is the one that the tab showed last, or else the first."""
    asked: dict[str, Any] = {
        "data-asked": json.dumps({"ward": ward, "order": order, "kiosk": "1" if kiosk else ""}),
        "data-build": build(),
        "data-page": uuid.uuid4().hex,
    }
    side = [
        graph("ward-map", label="Live map of the ward", height="100%", tools=False),
        html.P(id="ward-unplaced", className="note caution"),
        html.Div(id="ward-marked"),
        html.P(_KEY, className="note ward-key"),
        html.P(id="ward-basis", className="note"),
    ]
    return html.Div(
        [
            html.Div(id="ward-origin", className="banner", role="note"),
            html.Div(id="ward-notice", role="status"),
            html.Div(
                [
                    html.Div(id="ward-heading"),
                    html.Div(id="ward-search"),
                    html.Time(id="ward-clock"),
                ],
                className="ward-top",
            ),
            html.P(id="ward-blind", className="caution"),
            html.Div(
                [html.Div(side, className="ward-side"), html.Div(id="ward-beds")],
                className="ward-body",
            ),
        ],
        id="ward",
        className="ward ward-kiosk" if kiosk else "ward",
        **asked,
    )
