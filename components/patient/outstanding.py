"""What the record lacks: the checks that hold, results to come, and values grown old."""

from collections import Counter

from core.analyses.warning import MARKING_CHECKS
from core.bedside.record import latest
from core.bedside.urine import URINE_HOURS
from core.concepts.variables import label_of
from core.scores.checks import CHECKS, cannot_run, findings
from core.scores.organ_failure import organ_failing
from core.scores.treatment import comfort_care
from core.wording import listed

from ..numbers import duration
from .bedside import Bedside, Item
from .check_words import cannot_run_text, finding_text
from .vitals import VITALS
from .words import ago, in_sentence

_ROUTINE = ("urine", "creatinine", "potassium", "hemoglobin", "platelets")
"""Most patients in an ICU have these every day."""


def outstanding(bedside: Bedside) -> list[Item]:
    look, unchecked = bedside.look, cannot_run_text(bedside.recorded)
    found = [*_checks(bedside), *_pending(bedside), *_old(bedside)]
    if look.ordered_only:
        found.append(Item("Ordered, with no recent dose:", listed(look.ordered_only)))
    return found + [Item("", unchecked, "absent")] * bool(unchecked)


def _checks(bedside: Bedside) -> list[Item]:
    if comfort_care(bedside.hourly)[bedside.hour]:
        return [Item("No check applies under comfort care", tone="absent")]
    held = [
        Item(
            f"{CHECKS[one.check]}.",
            finding_text(one, bedside.si, bedside.present.lag),
            "worse" if one.check in MARKING_CHECKS else "caution",
        )
        for one in findings(bedside.hourly, bedside.hour, bedside.recorded)
    ]
    unable = cannot_run(bedside.recorded)
    if held or len(unable) == len(CHECKS):
        return held
    if bedside.present.lag:
        return [Item("The checks have no recent data to judge", tone="absent")]
    return [Item(f"The checks {'that can run ' * bool(unable)}find nothing", tone="absent")]


def _pending(bedside: Bedside) -> list[Item]:
    waiting = [one for one in bedside.look.cultures if one.result == "pending" and not one.routine]
    now = bedside.look.moment + bedside.present.lag
    newest = {one.specimen: one.hour for one in sorted(waiting, key=lambda one: one.hour)}
    counts = Counter(one.specimen for one in sorted(waiting, key=lambda one: not one.blood))
    said = [
        f"{specimen} ({f'{count}, the last ' * (count > 1)}{ago(now - newest[specimen])})"
        for specimen, count in counts.items()
    ]
    return [Item("No result yet:", ", ".join(said))] if said else []


def _old(bedside: Bedside) -> list[Item]:
    old, never = [], []
    present = bedside.present
    for name in (*VITALS, *filter(bedside.recorded.__contains__, _ROUTINE)):
        reading, label = latest(bedside.hourly, name, bedside.hour), in_sentence(label_of(name))
        if reading is None:
            never.append(label)
        elif present.age(reading) > URINE_HOURS if name == "urine" else present.finds_old(reading):
            old.append(f"{label} ({duration(present.age(reading))})")
    hourly, hour = bedside.hourly, bedside.hour
    # The check of a lactate that was not repeated says nothing of one that was never taken.
    if organ_failing(hourly)[hour] and latest(hourly, "lactate", hour) is None:
        never.insert(0, "lactate")
    lists = {"Old:": old, "No value yet:": never}
    return [Item(lead, ", ".join(names)) for lead, names in lists.items() if names]
