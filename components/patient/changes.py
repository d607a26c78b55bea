"""What changed in 24 h, the gravest first."""

from core.bedside.changes import (
    LIMITS,
    Move,
    Spell,
    Switch,
    antibiotic_switches,
    critical_spells,
    organ_changes,
    result_moves,
    support_switches,
)
from core.bedside.rates import VASOACTIVE
from core.bedside.record import DAY, hour_of_admission, moment
from core.concepts.variables import label_of
from core.wording import capital, listed

from ..numbers import measurement
from ..theme import ORGAN_LABELS
from .bedside import Bedside, Item
from .words import VENTILATION, digits, in_sentence, time_of_day

_STATES = {"sedated": "Sedation", **{way: capital(words) for way, words in VENTILATION.items()}}


def changes(bedside: Bedside) -> list[Item]:
    hourly, hour = bedside.hourly, bedside.hour
    moves = sorted(result_moves(hourly, hour), key=lambda move: not move.worse)
    found = [
        *_spells(bedside),
        *_growth(bedside),
        *(_switch(bedside, one) for one in support_switches(hourly, hour)),
        *_organs(bedside),
        *_antibiotics(bedside),
        *(_move(move, bedside.si) for move in moves),
    ]
    return found or [Item("No change of note is on record", tone="absent")]


def _spells(bedside: Bedside) -> list[Item]:
    def words(spell: Spell) -> str:
        value = measurement(spell.variable, spell.value, bedside.si, spell.comparator)
        worst = f", worst of {spell.readings}" * (spell.readings > 1)
        name, time = in_sentence(label_of(spell.variable)), time_of_day(bedside.hourly, spell.hour)
        return f"{name} {value} ({time}{worst})"

    spells = critical_spells(bedside.hourly, bedside.hour, bedside.limits)
    return [Item("Critical earlier:", ", ".join(map(words, spells)), "caution")] if spells else []


def _growth(bedside: Bedside) -> list[Item]:
    since = moment(bedside.hourly, bedside.hour) - DAY
    grown = dict.fromkeys(
        f"{one.printed} ({one.specimen})"
        for one in bedside.look.cultures
        if one.grew and (one.hour if one.reported is None else one.reported) > since
    )
    return [Item("New growth:", ", ".join(grown), spare=True)] if grown else []


def _switch(bedside: Bedside, switch: Switch) -> Item:
    name, time = (
        _STATES.get(switch.name, label_of(switch.name)),
        time_of_day(bedside.hourly, switch.hour),
    )
    if not switch.began:
        # A pump that is no longer charted may still run.
        ended = "last on record" if switch.name in VASOACTIVE else "ended by"
        return Item(name, f"{ended} {time}", spare=True)
    began = "recorded" if switch.name in LIMITS else "began again" if switch.again else "began"
    arrived_with = switch.hour == hour_of_admission(bedside.hourly)
    return Item(name, "from admission" if arrived_with else f"{began} by {time}", spare=True)


def _organs(bedside: Bedside) -> list[Item]:
    scores = organ_changes(bedside.hourly, bedside.hour)
    found = []
    for lead, sign in (("SOFA worse:", 1), ("SOFA better:", -1)):
        if moved := [
            f"{ORGAN_LABELS[organ].lower()} {then:.0f} → {now:.0f}"
            for organ, (then, now) in scores.items()
            if (now - then) * sign > 0
        ]:
            found.append(Item(lead, ", ".join(moved), spare=True))
    return found


def _antibiotics(bedside: Bedside) -> list[Item]:
    switches = antibiotic_switches(bedside.hourly, bedside.hour)
    return [
        Item(capital(listed(drugs)), words, spare=True)
        for began, words in ((True, "began"), (False, "no longer running, by the record"))
        if (drugs := [one.name for one in switches if one.began == began])
    ]


def _move(move: Move, si: bool) -> Item:
    before, now = move.before, move.now
    was = digits(now.variable, before.value, si, before.comparator)
    value = measurement(now.variable, now.value, si, now.comparator)
    return Item(label_of(now.variable), f"{was} → {value}", spare=True)
