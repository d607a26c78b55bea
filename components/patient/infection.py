"""The boxes on sepsis, its source and its antibiotics, and the list of cultures."""

from dash import html

from core.bedside.antibiotics import Running
from core.bedside.cultures import Culture
from core.bedside.first_look import FirstLook, Onset, Suspicion
from core.bedside.record import is_bare_date
from core.scores.antibiotic_readings import ANTIBIOTIC_VARIABLES
from core.scores.hourly import Hourly

from ..frame import Child, Content, card
from ..numbers import duration
from .words import absent, ago, capital, listed, when, when_dated

_STARTED = {"dose": "given", "infusion": "started", "order": "ordered", "period": "recorded"}
_BASES = {
    "dose": "From doses given",
    "infusion": "By infusion",
    "order": "From orders, with no dose charted",
    "period": "From periods, which may be orders",
}
_RECENT_DOSE = 12  # hours
_CULTURES_IN_VIEW = 6


def sepsis_box(hourly: Hourly, look: FirstLook) -> tuple[Content, str]:
    if look.onset:
        return _onset(hourly, look.onset)
    if look.suspicion:
        return "Infection suspected", _short_of_sepsis(hourly, look.suspicion)
    if look.labelled_onset is not None:
        return capital(when(hourly, look.labelled_onset)), "By the source's own label"
    if not hourly.cohort.variables & {*ANTIBIOTIC_VARIABLES, "blood_culture", "other_culture"}:
        return absent("Cannot be judged"), "No culture or antibiotic is recorded"
    return absent("Not established"), "No culture paired with an antibiotic is recorded by now"


def _onset(hourly: Hourly, onset: Onset) -> tuple[Content, str]:
    steps = [
        (onset.hour + onset.to_culture, True),
        (onset.hour + onset.to_antibiotic, onset.antibiotic_basis in ("order", "period")),
    ]
    dates = {hour for hour, may_be in steps if may_be and is_bare_date(hourly, hour)}

    def timing(hour: float) -> str:
        if hour in dates:
            return f"on {when_dated(hourly, hour)} (no time recorded)"
        if onset.hour in dates:
            return when(hourly, hour)
        gap = hour - onset.hour
        side = "after" if gap > 0 else "before"
        return "at onset" if abs(gap) < 1 / 60 else f"{duration(abs(gap))} {side}"

    began = (when_dated if onset.hour in dates else when)(hourly, onset.hour)
    cultures, antibiotic = (timing(hour) for hour, _ in steps)
    started = _STARTED[onset.antibiotic_basis]
    return capital(began), f"Cultures {cultures}; antibiotic {started} {antibiotic}"


def _short_of_sepsis(hourly: Hourly, suspicion: Suspicion) -> str:
    since = capital(when_dated(hourly, suspicion.hour))
    if not suspicion.scored:
        return f"{since}. Sepsis-3 cannot be judged: there is no SOFA for that time"
    return f"{since}. No rise of 2 in SOFA is recorded around that time"


def source_box(hourly: Hourly, look: FirstLook, blinded: bool) -> tuple[Content, str]:
    grown = [culture for culture in look.cultures if culture.grew]
    results = {culture.result for culture in look.cultures if not culture.routine}
    if grown:
        first, others = grown[0], len({(c.result, c.specimen) for c in grown}) - 1
        note = f"{first.result} ({first.specimen}, {when_dated(hourly, first.hour)})"
        note += f" and {others} more under Cultures" if others else ""
    elif "pending" in results:
        note = "A culture has no result on record"
    else:
        note = "No growth" if "negative" in results else "No diagnostic culture is on record"
    if blinded:
        return absent("Not part of this view"), note
    source = hourly.cohort.stays.infection_source.iloc[0]
    return capital(source) if isinstance(source, str) else absent("Not recorded"), note


def antibiotics_box(hourly: Hourly, look: FirstLook, lag: float) -> tuple[Content, Content]:
    systemic = [one for one in look.antibiotics if not one.local_route]
    local = [f"{one.local_route} {one.drug}" for one in look.antibiotics if one.local_route]
    systemic.sort(key=lambda one: bool(_lateness(one, lag)))
    named = [f"{one.drug} day {one.day}" for one in systemic]
    late = [_lateness(one, lag) for one in systemic]
    others = [name + (age and f" ({age})") for name, age in zip(named[1:], late[1:], strict=True)]
    sentences = [capital(age) for age in late[:1] if age]
    if others:
        sentences.append(f"With {', '.join(others)}")
    sentences += _basis(systemic)
    if look.ordered_only:
        sentences.append(f"Ordered, with no recent dose: {listed(look.ordered_only)}")
    if local:
        sentences.append(f"Not systemic: {listed(local)}")
    note: list[Child] = [f"{sentence}. " for sentence in sentences]
    if look.resistant_organism:
        note.append(html.Strong(f"{look.resistant_organism} is resistant", className="worse"))
    if systemic:
        return capital(named[0]), note
    if hourly.cohort.variables & ANTIBIOTIC_VARIABLES:
        return "None systemic" if local else "None now", note
    return absent("None recorded"), note


def _lateness(course: Running, lag: float) -> str:
    """A last dose long ago may mean that the drug has been stopped."""
    age = course.dose_age + lag
    return f"{'by levels; ' * course.by_levels}last dose {ago(age)}" if age > _RECENT_DOSE else ""


def _basis(courses: list[Running]) -> list[str]:
    said = []
    for basis, words in _BASES.items():
        if drugs := [one.drug for one in courses if one.basis == basis]:
            whole = basis == "dose" or len(drugs) == len(courses)
            said.append(words if whole else f"{words}: {listed(drugs)}")
    return said


def cultures_card(hourly: Hourly, look: FirstLook) -> html.Section | None:
    if not look.cultures:
        return None
    lines = [_culture_line(hourly, culture, look.hour) for culture in look.cultures]
    # Paper cannot be opened, so nothing that grew is folded away.
    shown = max(_CULTURES_IN_VIEW, sum(culture.grew for culture in look.cultures))
    rest = [
        html.Summary(f"{len(lines) - shown} more with no growth on record", className="note"),
        html.Ul(lines[shown:], className="cultures"),
    ]
    folded = html.Details(rest) if lines[shown:] else None
    return card("Cultures", html.Ul(lines[:shown], className="cultures"), folded)


def _culture_line(hourly: Hourly, culture: Culture, hour: int) -> html.Li:
    notes = [f" {culture.specimen}, {when_dated(hourly, culture.hour)}"]
    if culture.stains:
        notes.append(f"stain: {', '.join(culture.stains)}")
    if culture.resists:
        notes.append(f"resists {', '.join(culture.resists)}")
    if culture.reported is not None and culture.reported > hour and culture.result != "pending":
        notes.append("not yet reported at this hour")
    result = html.Strong(culture.result) if culture.grew else capital(culture.result)
    return html.Li([result, html.Span("; ".join(notes), className="note")])
