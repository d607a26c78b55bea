"""The infection and its cover, and the list of cultures."""

from dash import html

from core.bedside.antibiotics import Running, late_or_stopped
from core.bedside.cultures import Culture, cultures
from core.bedside.first_look import Onset, Suspicion
from core.bedside.record import is_bare_date
from core.scores.antibiotic_readings import ANTIBIOTIC_VARIABLES
from core.scores.blood_cover import blood_isolates
from core.scores.checks import cannot_run
from core.scores.hourly import Hourly
from core.scores.sepsis3 import can_judge_sepsis
from core.wording import capital, counted, listed

from ..frame import card
from ..numbers import duration
from .bedside import Bedside, Item
from .check_words import cover_text
from .who import allergies
from .words import ago, when, when_dated

_STARTED = {"dose": "given", "infusion": "started", "order": "ordered", "period": "recorded"}
_BASES = {
    "dose": "",
    "infusion": "by infusion",
    "order": "ordered; no dose charted",
    "period": "may be an order",
}
_RECENT_DOSE = 12  # hours
_CULTURES_IN_VIEW = 6


def infection(bedside: Bedside) -> list[Item]:
    source = bedside.hourly.cohort.stays.infection_source.iloc[0]
    named = isinstance(source, str) and not bedside.blinded
    return [
        _sepsis(bedside),
        *[Item("Source:", source)] * named,
        *([allergies(bedside.person)] if bedside.person else []),
        *_antibiotics(bedside),
        *_growth(bedside),
    ]


def _sepsis(bedside: Bedside) -> Item:
    hourly, look = bedside.hourly, bedside.look
    if look.onset:
        return _onset(hourly, look.onset)
    if look.suspicion:
        return Item("Infection suspected:", _short_of_sepsis(hourly, look.suspicion))
    if look.labelled_onset is not None:
        return Item(
            f"Sepsis from {when(hourly, look.labelled_onset)},", "by the source's own label"
        )
    if not can_judge_sepsis(bedside.recorded):
        return Item("Sepsis-3 cannot be judged", "without cultures and antibiotics", "absent")
    return Item("Sepsis-3 is not established:", "no culture is paired with an antibiotic", "absent")


def _onset(hourly: Hourly, onset: Onset) -> Item:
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
    sampled, antibiotic = (timing(hour) for hour, _ in steps)
    started = _STARTED[onset.antibiotic_basis]
    return Item(f"Sepsis from {began}.", f"Cultures {sampled}; antibiotic {started} {antibiotic}")


def _short_of_sepsis(hourly: Hourly, suspicion: Suspicion) -> str:
    since = when_dated(hourly, suspicion.hour)
    if not suspicion.scored:
        return f"{since}. Sepsis-3 cannot be judged: there is no SOFA for that time"
    return f"{since}. No rise of 2 in SOFA is recorded around that time"


def _antibiotics(bedside: Bedside) -> list[Item]:
    look, lag = bedside.look, bedside.present.lag
    found = [
        Item(
            f"{capital(one.drug)} day {one.day}",
            "; ".join(filter(None, [_BASES[one.basis], _lateness(one, lag)])),
        )
        for one in look.antibiotics
        if not one.local_route
    ]
    # The checks still count these, so the list must not say that nothing runs.
    found += [
        Item(capital(drug), "has had no dose on record for over a day: late, or stopped", "caution")
        for drug in late_or_stopped(bedside.hourly, bedside.hour)
    ]
    if not found and ANTIBIOTIC_VARIABLES & bedside.recorded:
        found.append(Item("No systemic antibiotic is on record as running"))
    elif not found:
        found.append(Item("The source has no antibiotics on record", tone="absent"))
    if local := [f"{one.local_route} {one.drug}" for one in look.antibiotics if one.local_route]:
        found.append(Item("", f"Not systemic: {listed(local)}"))
    if look.resistant_organism:
        found.append(Item(look.resistant_organism, "resists the present antibiotics", "worse"))
    return found


def _growth(bedside: Bedside) -> list[Item]:
    """Each organism once a specimen, by its latest sample. Blood comes first, with its cover."""
    hourly, every = bedside.hourly, bedside.look.cultures
    isolates = {one.organism: one for one in blood_isolates(hourly).get(bedside.hour, [])}
    grown: dict[tuple[str, str], list[Culture]] = {}
    for culture in filter(lambda one: one.grew, every):
        grown.setdefault((culture.printed, culture.specimen), []).append(culture)
    found = []
    for (organism, specimen), samples in grown.items():
        last = max(samples, key=lambda one: one.hour)
        said = [f"in {specimen}, taken {when_dated(hourly, last.hour)}"]
        said[0] += f" (last of {len(samples)})" * (len(samples) > 1)
        judged = [isolates[n] for n in last.organisms if last.blood and n in isolates]
        if judged and "culture_not_covered" in cannot_run(bedside.recorded):
            said.append("Its cover is not known")
        else:
            said += [f"{one.organism}: " * (len(judged) > 1) + cover_text(one) for one in judged]
        if resisted := sorted({drug for one in samples for drug in one.resists}):
            said.append(f"Resists {', '.join(resisted)}")
        if last.reported is None and not last.stain:
            said.append("Time of report not recorded")
        uncovered = any(one.uncovered for one in judged)
        found.append(Item(organism, ". ".join(said), "worse" if uncovered else "", not judged))
    results = [one.result for one in every if not one.routine]
    if found or ("pending" in results and "negative" not in results):
        return found
    if negative := results.count("negative"):
        return [Item("No growth", f"in {counted(negative, 'culture')}")]
    return [Item("No diagnostic culture is on record", tone="absent")]


def _lateness(course: Running, lag: float) -> str:
    """A last dose long ago may mean that the drug has been stopped."""
    age = course.dose_age + lag
    return f"{'by levels; ' * course.by_levels}last dose {ago(age)}" if age > _RECENT_DOSE else ""


def cultures_card(hourly: Hourly, hour: int) -> html.Section | None:
    if not (found := cultures(hourly, hour)):
        return None
    lines = [_culture_line(hourly, culture, hour) for culture in found]
    shown = max(_CULTURES_IN_VIEW, sum(culture.grew for culture in found))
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
    result = html.Strong(culture.printed) if culture.grew else capital(culture.result)
    return html.Li([result, html.Span("; ".join(notes), className="note")])
