"""Why to look at a bed: a few words for its tile, and a sentence for the list beside the map."""

from collections import Counter
from collections.abc import Sequence

from core.analyses.warning import Reason
from core.scores.checks import CHECKS, Finding, cannot_run
from core.ward.beds import Bed

from .. import notices
from ..patient.check_words import cannot_run_text, finding_text
from ..warning.words import reason_text, reason_value, risk_sentence
from . import words
from .words import Phrase

_SHORT_CHECKS = {
    "untreated_sepsis": "Untreated sepsis?",
    "culture_not_covered": "Culture not covered",
    "cover_unknown": "Culture: cover unknown",
}


def marks(bed: Bed) -> list[Phrase]:
    """What marks it. A gap in the care comes first, since nothing else on the tile shows it."""
    attention = bed.attention
    found = [_check(one) for one in attention.findings if one.check in attention.marks]
    if attention.new_critical:
        new = [one.text for one in words.critical(bed, attention.new_critical)]
        found.append(Phrase("Newly critical", f"Newly critical: {', '.join(new + _eased(bed))}."))
    if early := attention.warning:
        # With no percentage: from across the room, 5% would read as "probably well".
        raised = ", ".join(map(reason_text, early.explanation.reasons))
        found.append(Phrase("Early warning", f"Early warning{': ' * bool(raised)}{raised}."))
    return found


def notes(bed: Bed) -> list[Phrase]:
    """The lines under the mark, the weightiest first."""
    attention, found = bed.attention, _doubts(bed)
    found += [Phrase(text, f"Critical: {text}", "bed-detail") for text in _eased(bed)]
    for one in attention.findings:
        if one.check in attention.marks and one.isolates:
            organisms = ", ".join(isolate.organism for isolate in one.isolates)
            found.append(Phrase(organisms, finding_text(one), "bed-detail"))
    shown = {one.variable for one in bed.critical}
    if (early := attention.warning) and {r.subject for r in early.explanation.reasons} - shown:
        raised = ", ".join(map(_briefly, early.explanation.reasons))
        meaning = risk_sentence(early.risk, early.explanation)
        found.append(Phrase(raised, meaning, "bed-detail"))
    for organism in attention.unjudged_growth:
        meaning = f"Blood has grown {organism}. With no antibiotics on record, cover is not known."
        found.append(Phrase(f"Blood: {organism}", meaning, "caution"))
    found += [
        _check(one)._replace(tone="caution" if one.isolates else "")
        for one in attention.findings
        if one.check not in attention.marks
    ]
    running = {"vasopressor": bed.care.vasopressors, "ventilation": bed.care.ventilated}
    begun = " and ".join(name for name in attention.begun if running[name]).capitalize()
    if begun and not bed.old:
        found.append(Phrase(f"{begun} begun", f"{begun} began in the last few hours"))
    if bed.gap:
        found.append(Phrase("Gaps before transfer", notices.GAP, "caution"))
    return found


def unchecked(beds: Sequence[Bed]) -> str:
    """The checks that cannot run. Replayed beds may come from hospitals that differ."""
    sources = [bed.attention.recorded for bed in beds if not bed.failed]
    if len(said := set(map(cannot_run_text, set(map(frozenset, sources))))) <= 1:
        return "".join(said)
    counts = Counter(check for recorded in sources for check in cannot_run(recorded))
    del counts["cover_unknown"]
    each = ", ".join(f"“{CHECKS[check].lower()}” in {n}" for check, n in counts.most_common())
    return f"Not checked, since their hospitals lack the records: {each} of {len(sources)} beds."


def _eased(bed: Bed) -> list[str]:
    """The vital signs whose mark lingers, though the latest reading is not critical."""
    critical = {"acvpu", *(one.variable for one in bed.critical)}
    eased = (name for name in bed.attention.new_critical if name not in critical)
    return [f"{words.SHORT_LABELS[name]} minutes ago" for name in eased]


def _briefly(reason: Reason) -> str:
    if reason.subject not in words.SHORT_LABELS:
        return reason_value(reason)
    return words.reading(reason.subject, reason.value, " was" * bool(reason.within_hours))


def _check(finding: Finding) -> Phrase:
    title = CHECKS[finding.check]
    return Phrase(_SHORT_CHECKS.get(finding.check, title), f"{title}. {finding_text(finding)}")


def _doubts(bed: Bed) -> list[Phrase]:
    """Why the tile may be wrong."""
    age = words.age(bed)
    said = "No data" if bed.age_seconds is None else f"Old data: {age.text}"
    found = [Phrase(said, age.meaning, "bed-stale")] if bed.old else []
    if bed.flagged:
        found.append(Phrase("Critical result not read", notices.flagged(bed), "bed-stale"))
    if bed.alarming:
        said = f"Lab critical: {words.short_labels(bed.alarming)}"
        found.append(Phrase(said, notices.alarming(bed), "bed-stale"))
    if bed.unread:
        found.append(
            Phrase(f"Rejected: {words.short_labels(bed.unread)}", notices.unread(bed), "bed-stale")
        )
    if bed.dated_ahead:
        found.append(Phrase("Rows dated ahead of the clock", notices.DATED_AHEAD, "bed-stale"))
    return found
