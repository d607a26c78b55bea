"""A form for any declared settings, and their place in the address."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

import orjson
from dash import dcc, html

from core.analyses.settings import BaseSettings, Setting
from core.wording import capital

from .controls import menu, switch
from .frame import field
from .url import View

Settings = TypeVar("Settings", bound=BaseSettings)
Typed = Mapping[str, object]
"""What the form's controls hold, by setting: text in a box, JSON values in the others."""
Choices = Mapping[str, Mapping[str, str]]
"""By setting, the label of each value on offer, where that depends on the cohort."""
_MOST_LETTERS_IN_A_SWITCH = 44


class SettingsForm(Generic[Settings]):
    """Boxes hold text, so that whatever is typed reaches the settings' own checks and messages.

    Parameters
    ----------
    name
        Starts the id of each control.
    kind
        The class of the settings.
    shown
        The settings in the form, in order; all of them by default.
    """

    def __init__(self, name: str, kind: type[Settings], shown: Sequence[str] | None = None) -> None:
        self.kind = kind
        self.declared = {one: kind.declared()[one] for one in shown or kind.declared()}
        self.ids = {one: f"{name}-set-{one.replace('_', '-')}" for one in self.declared}

    def typed(self, settings: Settings) -> dict[str, object]:
        """What the controls hold when they show these settings."""
        return {n: _shown(one, getattr(settings, n)) for n, one in self.declared.items()}

    def asked(self, view: View) -> dict[str, object]:
        """What the address holds for any of the controls."""
        asked: dict[str, object] = {n: view.query[n] for n in self.declared if n in view.query}
        parsed = {n: view.json(n, None) for n in asked if _holds_json(self.declared[n])}
        return asked | {name: value for name, value in parsed.items() if value is not None}

    def read(self, typed: Typed, base: Settings | None = None) -> Settings:
        """`base`, or else the defaults, with what was typed. `AtlasError` names a bad value."""
        values = {n: _value(one, typed[n]) for n, one in self.declared.items() if n in typed}
        return (base or self.kind()).changed(values)

    def address(self, settings: Settings, base: Settings) -> dict[str, object]:
        """For the address: each setting that differs from `base`, and None for the others."""
        usual = self.typed(base)
        return {
            name: None if value == usual[name] else "none" if value == "" else value
            for name, value in self.typed(settings).items()
        }

    def layout(self, typed: Typed, choices: Choices | None = None) -> html.Div:
        """A list that is empty, and for which `choices` offers nothing, is hidden."""
        fields = [
            _field(self.ids[name], one, typed[name], (choices or {}).get(name, one.choices))
            for name, one in self.declared.items()
        ]
        return html.Div(fields, className="settings-form")


def differences(
    settings: BaseSettings, other: BaseSettings, choices: Choices | None = None
) -> list[str]:
    """In words, each setting that `settings` has otherwise than `other`."""
    return [
        f"{one.label}: {_words(one, ours)}, not {_words(one, theirs)}"
        if max(len(_words(one, ours)), len(_words(one, theirs))) <= _MOST_LETTERS_IN_A_SWITCH
        else f"{one.label}: others"
        for name, declared in settings.declared().items()
        for one in [replace(declared, choices=(choices or {}).get(name, declared.choices))]
        if (ours := getattr(settings, name)) != (theirs := getattr(other, name))
    ]


def _words(one: Setting, value: object) -> str:
    if value is None or value == ():
        return one.blank
    if isinstance(value, tuple):
        return ", ".join(_words(one, item) for item in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.12g} {one.unit}".rstrip()
    return (one.choices or {}).get(str(value), str(value))


def _holds_json(one: Setting) -> bool:
    return one.kind is bool or (one.many and one.kind is str)


def _shown(one: Setting, value: object) -> object:
    if _holds_json(one) or isinstance(value, str):
        return list(value) if isinstance(value, tuple) else value
    items = value if isinstance(value, tuple) else () if value is None else (value,)
    return ", ".join(orjson.dumps(item).decode().removesuffix(".0") for item in items)


def _value(one: Setting, typed: object) -> object:
    if _holds_json(one) or one.kind is str:
        return () if typed is None and one.many else typed
    text = "" if typed in (None, "none") else str(typed).strip().replace("−", "-")
    if one.many:
        return [_number(word) for word in text.replace(",", " ").split()]
    return _number(text) if text else None


def _number(text: str) -> object:
    """What is no number stays text, for the settings to refuse by name."""
    whole, *thousands = text.partition(".")[0].split(",")
    grouped = whole.lstrip("-").lstrip("0") and all(len(group) == 3 for group in thousands)
    try:
        number = float(text.replace(",", "") if grouped else text)
    except ValueError:
        return text
    return int(number) if number.is_integer() else number


def _field(id: str, one: Setting, value: Any, choices: Mapping[str, str] | None) -> html.Div:
    control: dcc.RadioItems | dcc.Dropdown | dcc.Input
    hint = one.hint
    if one.kind is bool:
        control = switch(id, {False: "No", True: "Yes"}, value)
    elif one.many and one.kind is str:
        # A dropdown drops a value that it does not list.
        options = {name: name for name in value if isinstance(name, str)} | dict(choices or {})
        control = menu(
            id, options, value, multi=True, clearable=True, placeholder=capital(one.blank)
        )
    elif choices and sum(map(len, choices.values())) <= _MOST_LETTERS_IN_A_SWITCH:
        control = switch(id, choices, value)
    elif choices:
        control = menu(id, choices, value)
    else:
        blank = "Automatic" if one.optional else None
        control = dcc.Input(value, id=id, placeholder=blank, debounce=True)
        hint = f"{capital(one.allowed)}. {hint}".rstrip()
    label = f"{one.label} ({one.unit})" if one.unit else one.label
    wide = (one.many and one.kind is str) or sum(
        map(len, (choices or {}).values())
    ) > _MOST_LETTERS_IN_A_SWITCH / 2
    idle = choices == {} and not value
    return html.Div(
        field(label, control, hint or None), className="wide" if wide else None, hidden=idle
    )
