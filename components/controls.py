"""Controls. assets/typing.js makes what is typed in them count before any button acts."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from dash import dcc, html

from .downloads import ComponentId
from .frame import field

Value = TypeVar("Value", bound=str | float)


def number_box(
    id: ComponentId,
    value: float | None,
    low: float | None = None,
    high: float | None = None,
    *,
    whole: bool = False,
    optional: bool = False,
    **more: Any,
) -> dcc.Input:
    """Its value is always within bounds, or None if `optional`. Another is refused in words."""
    return dcc.Input(
        value,
        "number",
        id=id,
        min=low,
        max=high,
        step=1 if whole else "any",
        required=not optional,
        debounce=True,
        className="number-box whole" if whole else "number-box",
        **more,
    )


def slider(
    id: ComponentId, value: float | None, low: float, high: float, step: float
) -> dcc.Slider:
    """With a box, in which a typed value becomes the nearest step."""
    return dcc.Slider(low, high, step, value=value, id=id, marks=None)


def hour_control(id: str, hour: int, last: int, step: int = 0, label: str = "Hour") -> html.Div:
    """A slider under `id`. With a `step`, buttons move it by so many hours."""

    def stepper(text: str, hours: int, title: str) -> html.Button | None:
        moves: dict[str, Any] = {"data-hours": hours, "title": title}
        return html.Button(text, className="btn btn-sm btn-quiet", **moves) if step else None

    parts = [
        stepper(f"← {step} h", -step, f"{step} hours earlier"),
        field(label, slider(id, hour, 0, last, 1)),
        stepper(f"{step} h →", step, f"{step} hours later"),
    ]
    return html.Div(parts, className="hour-control")


def switch(id: ComponentId, options: Mapping[Value, str], value: Value) -> dcc.RadioItems:
    """A few choices side by side. `options` gives each value its label."""
    return dcc.RadioItems(listed(options), value, id=id, inline=True)


def menu(
    id: ComponentId,
    options: Mapping[Value, str] | Iterable[Value],
    value: Value | list[Value] | None,
    **more: Any,
) -> dcc.Dropdown:
    """Many choices. `more` goes to `dcc.Dropdown`."""
    return dcc.Dropdown(listed(options), value, id=id, **{"clearable": False, **more})


def listed(options: Mapping[Value, str] | Iterable[Value]) -> Any:
    """As Dash takes them. From a dict, a browser would move keys like numbers to the front."""
    labels = options if isinstance(options, Mapping) else {one: str(one) for one in options}
    return [{"value": value, "label": label} for value, label in labels.items()]
