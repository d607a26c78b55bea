"""The checks in a clinician's words, for the ward, the patient page and paper alike."""

from collections.abc import Collection

from core.concepts.variables import label_of
from core.scores.blood_cover import Isolate
from core.scores.checks import CHECKS, Finding, Sign, cannot_run
from core.wording import capital, listed

from ..numbers import measurement
from .words import ago, in_sentence

WORTH_AN_AGE = 1
"""Hours, from which a value is given with its age."""
_WITHOUT_A_VALUE = {"vasopressor": "on a vasopressor", "ventilation": "newly ventilated"}


def finding_text(finding: Finding, si: bool = False, lag: float = 0) -> str:
    """What the record shows and lacks. It reads on from the check's title in `CHECKS`.

    `lag` is how many hours ago the finding's own hour ended.
    """
    if finding.isolates:
        grown: dict[str, list[str]] = {}
        for one in finding.isolates:
            drawn = f"{one.organism}, drawn {ago(one.drawn_hours_ago + lag)}"
            grown.setdefault(cover_text(one), []).append(drawn)
        return " ".join(f"{'; '.join(named)}. {cover}." for cover, named in grown.items())
    signs = [sign_text(sign, si, lag) for sign in finding.shows]
    if finding.check == "no_culture":
        return f"{capital(signs[0])}, with no {finding.lacks}. {capital(listed(signs[1:]))}."
    return f"{capital(listed(signs))}, with no {finding.lacks}."


def cover_text(isolate: Isolate) -> str:
    """How each running antibiotic stands against it: `Meropenem: susceptible`."""
    drugs: dict[str, list[str]] = {}
    for drug, activity in sorted(isolate.drugs.items(), key=lambda pair: not pair[1].covers):
        drugs.setdefault(activity, []).append(drug + " (late, or stopped)" * (drug in isolate.late))
    said = [f"{capital(listed(names))}: {activity}" for activity, names in drugs.items()]
    return ". ".join(said) or "No antibiotic is running"


def cannot_run_text(recorded: Collection[str]) -> str:
    """Which checks a source with these variables cannot have, and why. Empty when all can run."""
    lacked = {name: why for name, why in cannot_run(recorded).items() if name != "cover_unknown"}
    if not lacked:
        return ""
    kinds = dict.fromkeys(kind for why in lacked.values() for kind in why.split(" or "))
    if "cultures" in kinds:
        kinds.pop("blood cultures", None)
    titles = listed([f"“{CHECKS[name].lower()}”" for name in lacked])
    return f"Not checked: {titles}. The source has no {' or '.join(kinds)}."


def sign_text(sign: Sign, si: bool, lag: float = 0) -> str:
    age = sign.hours_ago + lag
    match sign.name:
        case name if name in _WITHOUT_A_VALUE:
            return _WITHOUT_A_VALUE[name]
        case "sirs":
            return f"{sign.value:.0f} SIRS criteria"
        case "antibiotic":
            return f"{sign.text} began {ago(age)}"
        case "blood_culture":
            return f"blood culture drawn {ago(age)}"
    value = measurement(sign.name, sign.value, si, sign.comparator)
    return f"{in_sentence(label_of(sign.name))} {value}" + f" ({ago(age)})" * (age >= WORTH_AN_AGE)
