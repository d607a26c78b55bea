"""The fields of a `Look` that follow a control on the page and a name in the address."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from dash import Input, State

from components.downloads import ComponentId
from components.settings_form import Settings, SettingsForm, Typed
from components.url import View

Value = TypeVar("Value")


@dataclass(frozen=True)
class Control:
    id: ComponentId
    default: object = None
    among: Collection[object] | None = None
    low: float = -math.inf
    high: float = math.inf
    url: str | bool = True
    prop: str = "value"

    def dependency(self, fires: bool) -> Input | State:
        """A page may leave out a control that its cohort has no use for."""
        return (Input if fires else State)(self.id, self.prop, allow_optional=True)

    def in_address(self) -> dict[str, "Control"]:
        return {self.url: self} if isinstance(self.url, str) else {}

    def from_address(self, view: View) -> object:
        if not isinstance(self.url, str):
            return self.default
        if self.among is not None:
            return view.choice(self.url, self.among, self.default)
        if isinstance(self.default, bool | list | dict):
            return view.json(self.url, self.default)
        if isinstance(self.default, int | float) or self.low > -math.inf:
            return view.number(self.url, self.default, self.low, self.high)
        return view.text(self.url, self.default)

    def from_page(self, value: object) -> object:
        unknown = value is None or (self.among is not None and value not in list(self.among))
        return self.default if unknown else value


@dataclass(frozen=True)
class FormControl:
    form: SettingsForm[Any]

    def dependency(self, fires: bool) -> dict[str, Input | State]:
        return {name: part.dependency(fires) for name, part in self.in_address().items()}

    def in_address(self) -> dict[str, Control]:
        usual = self.form.typed(self.form.kind())
        return {name: Control(id, usual[name]) for name, id in self.form.ids.items()}

    def from_address(self, view: View) -> Typed:
        return self.form.typed(self.form.kind()) | self.form.asked(view)

    def from_page(self, value: object) -> object:
        return value


def control(
    id: ComponentId,
    default: Value,
    *,
    among: Collection[object] | None = None,
    low: float = -math.inf,
    high: float = math.inf,
    url: str | bool = True,
    prop: str = "value",
) -> Value:
    """Declare a field of a `Look`. The layout has it from the address, a callback from the page.

    Parameters
    ----------
    id, prop
        The component that holds it.
    default
        For an address that says nothing or makes no sense, and for a control that is empty or
        absent. Its type says how the address is read; give `low` for a number that may be None.
    among, low, high
        The values that it may take.
    url
        Its name in the address, if not the field's. False keeps it out of the address.
    """
    declared = Control(id, default, among, low, high, url, prop)
    return field(default_factory=lambda: default, metadata={"control": declared})


def form_control(form: SettingsForm[Settings]) -> Typed:
    """Declare a field that holds what is typed in a form, for `form.read` and `form.layout`."""
    return field(default_factory=dict, metadata={"control": FormControl(form)})


def controls_of(look: type[Any]) -> Mapping[str, Control | FormControl]:
    found = {one.name: one.metadata["control"] for one in fields(look) if one.metadata}
    return {
        name: replace(one, url=name) if isinstance(one, Control) and one.url is True else one
        for name, one in found.items()
    }
