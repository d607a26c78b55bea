"""The rows of a mapping that declare a study's own variable or fact."""

import re

from ...concepts.own import Declared, OwnFact, own_variable
from ...concepts.own_names import own_name
from ...concepts.units import factor_between
from ...concepts.variables import by_spelling, spelling_key
from ...errors import AtlasError
from .names import Meaning, split_unit
from .times import SECONDS

NEW_VARIABLE, NEW_FACT = "new variable", "new fact"
MOST_DECLARED = 100  # with the built-in names, within the byte that `in_order` sorts them by
UNDECIDED = ""
"""The kind of a fact until the source's values have shown it."""

_NEW = by_spelling({NEW_VARIABLE: [], NEW_FACT: []})
_KINDS = by_spelling({"number": [], "text": ["category"], "time": ["date", "datetime"]})
_UNIT = re.compile(
    r"(?i)(?!y(es)?/no?$|[01]/[01]$).*[/%].*|"
    r"[mµμunk]?(g|l|mol|i?u)|mcg|c?m|mm(hg)?|points|units|years|" + "|".join(SECONDS)
)


def declares(means: str) -> str:
    """NEW_VARIABLE or NEW_FACT, either of which a colon and a label may follow; else empty."""
    return _NEW.get(spelling_key(means.partition(":")[0]), "")


def declaration(name: str, means: str, unit: str) -> tuple[Declared, Meaning]:
    """What is declared, and how to read the values under that name."""
    new, (bare, bracket) = declares(means), split_unit(name)
    in_name = bracket if bracket == unit or _UNIT.fullmatch(bracket) else ""
    label = means.partition(":")[2].strip() or (bare if in_name else name)
    own, (word, counted_in) = own_name(label), split_unit(unit)
    kind = _KINDS.get(spelling_key(word)) if new == NEW_FACT else None
    if kind:
        return OwnFact(own, label, kind=kind), Meaning(own, counted_in or in_name, new=new)
    declared: Declared = own_variable(own, label, unit or in_name)
    if new == NEW_FACT:
        declared = OwnFact(own, label, unit or in_name, "number" if unit else UNDECIDED)
    return declared, Meaning(own, in_name or unit, new=new)


def described(one: Declared) -> str:
    """`the variable il_6, in pg/mL`, or `the fact phenotype, as text`."""
    what = "fact" if isinstance(one, OwnFact) else "variable"
    form = {"text": "as text", "time": "as a time"}.get(one.kind, "as a number")
    return f"the {what} {one.name}, {f'in {one.unit}' if one.unit else form}"


def refuse_rivals(first: Declared, second: Declared) -> None:
    """Two names in a file may stand for one declaration, if their units convert."""
    alike = (first.label.casefold(), first.kind) == (second.label.casefold(), second.kind)
    if not alike or factor_between(second.unit, first.unit) is None:
        raise AtlasError(
            f"{first.name} is declared twice, in ways that differ. "
            f"Give one another name, as in 'new variable: {second.label} B'."
        )
