"""Settings that declare their label, unit and bounds once, for checks, forms and `--set`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Self, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from ..errors import AtlasError

Value = TypeVar("Value")
SEEDS = 2**32
"""scikit-learn takes 32 bits."""
HINDSIGHT = "A fact counts as known from the start. Choose no outcome, nor anything learnt later."
_KIND_WORDS: dict[object, str] = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
}


@dataclass(frozen=True)
class Setting:
    """What is declared of one setting. In a list, bounds and choices hold for each item."""

    label: str
    low: float = -math.inf
    high: float = math.inf
    unit: str = ""
    choices: Mapping[str, str] | None = None
    """The label of each value that it may take."""
    hint: str = ""
    blank: str = "automatic"
    """What an empty value means."""
    name: str = ""
    annotation: Any = None
    default: object = None

    @property
    def optional(self) -> bool:
        return NoneType in get_args(self.annotation)

    @property
    def many(self) -> bool:
        return get_origin(self.annotation) is tuple

    @property
    def kind(self) -> object:
        """The type of the value, or of each item of a list."""
        wrapped = self.many or isinstance(self.annotation, UnionType)
        return get_args(self.annotation)[0] if wrapped else self.annotation

    @property
    def allowed(self) -> str:
        """What it takes, in words: "a whole number from 4 to 72 h"."""
        if self.choices:
            words = f"one of {', '.join(self.choices)}"
        elif self.kind in _KIND_WORDS:
            words = _KIND_WORDS[self.kind] + self._bounds()
        else:
            parts = ", then ".join(_KIND_WORDS[part] for part in get_args(self.kind))
            words = f"a list of {parts}{self._bounds()}"
        if self.many:
            return f"a list, each item {words}"
        return f"{words}, or empty" if self.optional else words

    def checked(self, value: object) -> object:
        """The value in its declared type, so that equal settings are written alike."""
        try:
            plain = msgspec.to_builtins(value, enc_hook=_from_numpy)
            typed = msgspec.convert(plain, self.annotation)
        except (msgspec.ValidationError, TypeError):
            raise self._refusal(value) from None
        if not all(map(self._admits, _items(typed))):
            raise self._refusal(value)
        return typed

    def _admits(self, item: object) -> bool:
        if isinstance(item, int | float):
            return self.low <= item <= self.high and abs(item) != math.inf
        return item is None or not self.choices or item in self.choices

    def _bounds(self) -> str:
        low, high = (f"{bound:,.12g}" for bound in (self.low, self.high))
        if self.high < math.inf:
            words = f" from {low} to {high}" if self.low > -math.inf else f" up to {high}"
            return f"{words} {self.unit}".rstrip()
        return f" from {low} {self.unit}".rstrip() + " up" if self.low > -math.inf else ""

    def _refusal(self, value: object) -> AtlasError:
        given = "empty" if value is None else f"{value!r:.60}"
        return AtlasError(f"{self.label} must be {self.allowed}, not {given}.")


def setting(
    default: Value,
    label: str,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    unit: str = "",
    choices: Mapping[str, str] | None = None,
    hint: str = "",
) -> Value:
    """Declare a field of a `BaseSettings` dataclass.

    Parameters
    ----------
    default
        A JSON value, or a tuple of them. The field's annotation gives the type that is checked.
    label
        Its name in forms and messages.
    low, high
        Bounds, both included, on each number that it holds.
    unit, hint
        Shown beside it. The hint is a sentence.
    choices
        The label of each value that it may take.

    Examples
    --------
    >>> @dataclass(frozen=True)
    ... class Settings(BaseSettings):
    ...     step_hours: int = setting(24, "Review every", low=4, high=72, unit="h")
    """
    declared = Setting(label, low, high, unit, choices, hint)
    return field(default=default, metadata={"setting": declared})


def own_setting(label: str, hint: str) -> tuple[str, ...]:
    """Declare a list of names of a cohort's own variables or facts. None is taken by default."""
    return field(default=(), metadata={"setting": Setting(label, hint=hint, blank="none")})


@dataclass(frozen=True, kw_only=True)
class BaseSettings:
    """Checked when made. A subclass checks rules across fields after calling `__post_init__`."""

    seed: int = setting(0, "Random seed", low=0, high=SEEDS - 1)

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.checked(getattr(self, name)))

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Setting]:
        """Each setting by name, the seed last."""
        annotations = get_type_hints(cls)
        return {
            one.name: replace(
                one.metadata["setting"],
                name=one.name,
                annotation=annotations[one.name],
                default=one.default,
            )
            for one in sorted(fields(cls), key=lambda one: one.name == "seed")
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Settings as they were stored. One that a release has dropped is passed over.

        Earlier releases could also store null for any setting, true for 1, and a longer seed.
        """
        values: dict[str, Any] = {
            name: int(value) if isinstance(value, bool) and one.kind is not bool else value
            for name, one in cls.declared().items()
            if (value := stored.get(name)) is not None or (one.optional and name in stored)
        }
        return cls(**values | {"seed": values.get("seed", 0) % SEEDS})

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared()}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with some JSON values replaced. Raises `AtlasError` on a bad one."""
        names = self.declared()
        if unknown := [name for name in changes if name not in names]:
            raise AtlasError(f"No setting is named {unknown[0]!r}. There are: {', '.join(names)}.")
        return replace(self, **changes)


def _items(value: object) -> Iterator[object]:
    if isinstance(value, tuple):
        for item in value:
            yield from _items(item)
    else:
        yield value


def _from_numpy(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(type(value))
    return value.tolist()
