"""What a round asks first, as HTML: for the top of the page, and for one printed sheet.

assets/handover.js then leaves off the spare lines for which there is no room, and says so.
"""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from markupsafe import Markup

from core.bedside.record import ADULT_AGE
from core.bedside.scores import organs_at, other_scores

from ..templating import templates_beside
from ..theme import ORGAN_LABELS
from . import who
from .bedside import Bedside, Item
from .cards import results
from .changes import changes
from .infection import infection
from .outstanding import outstanding
from .support import support
from .threats import headline
from .vitals import VITALS, vitals
from .words import cursor_words, deciding_value, description, score_text

_templates = templates_beside(__file__)
_templates.filters["unbroken"] = partial(re.compile(r"(?<=\d) (?=[\w/°×])").sub, "\xa0")
# Of the results, paper keeps these the longest, and then those outside their range.
_templates.globals["KEY_RESULTS"] = (
    *("ph", "paco2", "platelets", "inr", "wbc", "hemoglobin", "bilirubin", "creatinine"),
    *("sodium", "potassium", "glucose", "weight"),
)


def sections(bedside: Bedside) -> dict[str, list[Item]]:
    return {
        "Changed in 24 h": changes(bedside),
        "Outstanding": outstanding(bedside),
        "Infection and cover": infection(bedside),
        "Support": support(bedside),
    }


def marks(bedside: Bedside) -> dict[str, str]:
    """The words beside the title, each with its tone."""
    stay, look = bedside.hourly.cohort.stays.iloc[0], bedside.look
    found = [
        (stay.age < ADULT_AGE, "Under 18: outside the scope of these scores", "caution"),
        (look.shock, "Septic shock", "worse"),
        (look.onset and not look.shock, "Sepsis-3", "caution"),
        (look.resistant_organism, "Organism resists the present antibiotics", "worse"),
        ("comfort_care" in look.states, "Comfort care", "accent"),
        ("treatment_limit" in look.states, "Treatment limit", "accent"),
        (stay.chronic_dialysis == 1, "Chronic dialysis", "plain"),
    ]
    return {text: tone for applies, text, tone in found if applies}


def brief(bedside: Bedside) -> str:
    return _drawn("brief", vitals=vitals(bedside), sections=sections(bedside))


def sheet(bedside: Bedside, notices: Iterable[str], warning: Item) -> str:
    """`notices` say that the patient is not real, or that the record may be out of date."""
    hourly, hour, si = bedside.hourly, bedside.hour, bedside.si
    return _drawn(
        "sheet",
        stay_id=hourly.cohort.stays.stay_id.iloc[0],
        bed=hourly.cohort.stays.bed.fillna("").iloc[0],
        person=bedside.person,
        who=who,
        description=description(hourly, bedside.blinded, ending=hour == len(hourly) - 1),
        moment=cursor_words(hourly, hour, bedside.look.moment),
        marks=marks(bedside),
        notices=list(filter(None, notices)),
        headline=headline(bedside),
        warning=warning,
        vitals=vitals(bedside),
        sections=sections(bedside) | {"SOFA, worst of 24 h": _scores(bedside)},
        results=results(hourly, hour, (*VITALS, "lactate"), si, bedside.present),
    )


def document(title: str, sheets: Iterable[str], absent: Mapping[str, str]) -> str:
    """A page that holds nothing but sheets. `absent` says why each other bed has none."""
    return _drawn("handovers", title=title, sheets=list(map(Markup, sheets)), absent=absent)


def _scores(bedside: Bedside) -> list[Item]:
    hourly, hour = bedside.hourly, bedside.hour
    organs = []
    for name, organ in organs_at(hourly, hour).items():
        value = deciding_value(organ, bedside.si)
        note = f" ({organ.note})" if organ.note and organ.note != value else ""
        lead = f"{ORGAN_LABELS[name]} {score_text(organ.score, False)}"
        organs.append(Item(lead, value + note, spare=True))
    others = other_scores(hourly, hour).items()
    said = ", ".join(f"{name} {score_text(one.points, one.at_least)}" for name, one in others)
    return [*organs, Item("", said, spare=True)]


def _drawn(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)
