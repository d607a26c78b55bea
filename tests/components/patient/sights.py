"""The patient page as text, without a browser."""

from components.patient.brief import sections
from components.patient.lanes import CHARTED
from components.patient.subject import Subject, sight_of
from components.patient.vitals import vitals

INFECTION, CHANGED = "Infection and cover", "Changed in 24 h"


def look_at(stay, hour, record="final", span=0, si=False):
    """`stay` is a cohort of one, or a live page's subject."""
    shown = {"hour": hour, "record": record, "span": span, "charted": CHARTED}
    return sight_of(stay if isinstance(stay, Subject) else Subject(stay, {}, {}), shown, si)


def text(part):
    """What a component shows, with the words that CSS draws from its attributes."""
    if part is None or isinstance(part, str):
        return part or ""
    if isinstance(part, list):
        return " ".join(" ".join(map(text, part)).split())
    drawn = [getattr(part, f"data-{name}", None) for name in ("name", "note", "age")]
    return text([drawn[0], part.children, *drawn[1:]])


def read(*arguments, **named):
    """The text of each place on the page, of each list by its title, and of each vital sign."""
    sight = look_at(*arguments, **named)
    lists = {
        title: " | ".join(text([item.lead, item.rest]) for item in items)
        for title, items in sections(sight.bedside).items()
    }
    cells = {v.label: text([v.value, v.unit, v.age, v.note]) for v in vitals(sight.bedside)}
    parts = sight.parts() | sight.cards()
    return lists | cells | {name.removeprefix("patient-"): text(p) for name, p in parts.items()}
