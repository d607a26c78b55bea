"""The six measures of the sepsis bundle, judged for each episode. See docs/methods/quality.md."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..records import TIME, Cohort
from .antibiotic_readings import ANTIBIOTIC_VARIABLES
from .bundle_care import Care, care_given, row_at
from .hourly import Hourly, final
from .infusions import periods_of
from .readings import HOUR, NEVER
from .sepsis3 import can_judge_sepsis
from .time_zero import seen_by, sepsis_episodes, time_zeros


@dataclass(frozen=True)
class Measure:
    label: str
    eligible: str
    met: str
    needs: dict[str, Collection[str]]
    """Each kind of record that it needs, with the variables that show a source has it."""


_DOSES: dict[str, Collection[str]] = {"antibiotics": ANTIBIOTIC_VARIABLES}
MEASURES = {
    "antibiotic_1h": Measure(
        "Antibiotic within 1 h",
        "Hypotension, a vasopressor or a lactate of 4 mmol/L or more at time zero",
        "A systemic antibiotic from 24 h before time zero to 1 h after",
        _DOSES,
    ),
    "antibiotic_3h": Measure(
        "Antibiotic within 3 h",
        "Every episode",
        "A systemic antibiotic from 24 h before time zero to 3 h after",
        _DOSES,
    ),
    "cultures_first": Measure(
        "Blood culture before the antibiotic",
        "Every episode with a first dose on record",
        "A blood culture within the 24 h before that dose",
        {"blood cultures": ["blood_culture"], **_DOSES},
    ),
    "lactate_3h": Measure(
        "Lactate within 3 h",
        "Every episode",
        "A lactate from 6 h before time zero to 3 h after",
        {"lactate": ["lactate"]},
    ),
    "lactate_repeated": Measure(
        "Raised lactate repeated within 6 h",
        "A lactate over 2 mmol/L from 6 h before time zero to 3 h after",
        "Another by 6 h after time zero",
        {"lactate": ["lactate"]},
    ),
    "fluids_3h": Measure(
        "Fluids, 30 mL/kg within 3 h",
        "Hypotension or a lactate of 4 mmol/L or more, from 6 h before time zero to 3 h after",
        "30 mL/kg of crystalloid or colloid in those hours",
        {"IV fluids": ["iv_fluid"]},
    ),
}
STATUSES = {
    "met": "Met",
    "missed": "Missed",
    "due": "Due",
    "not_eligible": "Not eligible",
    "cannot_be_judged": "Cannot be judged",
    "comfort_care": "Left out: comfort care",
    "no_time_zero": "No time zero",
}
_COMFORT_WITHIN = 6 * HOUR
_OF_EPISODE = ("episode", "definition", "suspected", "onset", "time_zero")
_TIMES = ("suspected", "onset", "time_zero", "opens", "deadline", "done")
_NO_FACTS = {
    **dict.fromkeys(("value", "target", "untimed"), np.nan),
    **{"drug": None, "ordered": False, "date_only": False},
}


def bundle_measures(cohort: Cohort, recorded: Collection[str] | None = None) -> pd.DataFrame:
    """One row for each episode of sepsis and each of `MEASURES`, by the record as it stands.

    Parameters
    ----------
    cohort
        For what was known at some moment, give `cohort.known_by` that moment.
    recorded
        The variables that the source carries, for any patient. By default each stay takes those
        of its own hospital in the cohort.

    Returns
    -------
    The columns that docs/methods/quality.md lists.
    """
    cultured = _by_site(cohort, recorded, can_judge_sepsis)
    return judged(cohort, sepsis_episodes(final(cohort.from_admission), cultured), recorded)


def judged(
    cohort: Cohort, episodes: pd.DataFrame, recorded: Collection[str] | None
) -> pd.DataFrame:
    """`bundle_measures` for episodes in the form that `sepsis_episodes` gives."""
    hourly, stay = final(cohort.from_admission), episodes.stay.to_numpy()
    zero = time_zeros(hourly, stay, episodes.suspected.to_numpy())
    episodes = episodes.assign(time_zero=zero, episode=episodes.groupby("stay").cumcount() + 1)
    # Without a time zero every window lies past the record, and finds nothing.
    verdicts = [
        _verdict(hourly, episodes, key, care, recorded)
        for key, care in care_given(hourly, episodes).items()
    ]
    each = np.repeat(np.arange(len(stay)), len(MEASURES))
    rows = {name: episodes[name].to_numpy()[each] for name in _OF_EPISODE}
    rows |= {name: np.column_stack([one[name] for one in verdicts]).ravel() for name in verdicts[0]}
    for name in _TIMES:
        rows[name] = np.where(rows[name] < NEVER, rows[name].view(TIME), np.datetime64("NaT"))
    # The page counts hours from the cohort's anchor.
    rows["hour"] = final(cohort).hour[row_at(final(cohort), stay[each], rows.pop("shown"))]
    return pd.DataFrame({"stay_id": cohort.stays.stay_id.array.take(stay[each]), **rows})


def _verdict(
    hourly: Hourly, episodes: pd.DataFrame, key: str, care: Care, recorded: Collection[str] | None
) -> dict[str, np.ndarray]:
    stay, zero = episodes.stay.to_numpy(), episodes.time_zero.to_numpy()
    stays, admitted = hourly.cohort.stays, hourly.began[stay]
    reached = hourly.now[hourly.last_rows[stay]]
    ended, died = stays.ended.notna().to_numpy()[stay], (stays.outcome == "died").to_numpy()[stay]
    watched = stays.watched_until.notna().to_numpy()[stay] & ~ended
    comfort = seen_by(periods_of(hourly, "comfort_care", "yes"), stay, zero + _COMFORT_WITHIN) >= 0
    # A unit's record seldom holds what the emergency department or a ward gave.
    earlier = care.rows.stay[care.rows.time < hourly.began[care.rows.stay]]
    unseen = (care.opens < admitted) & ~np.isin(stay, earlier) & (key != "lactate_repeated")
    unrecorded = [
        (~_by_site(hourly.cohort, recorded, set(needed).intersection)[stay], f"no {kind}")
        for kind, needed in MEASURES[key].needs.items()
    ]
    early, unjudged = reached < care.deadline, "cannot_be_judged"
    # Where what is lacking also decides who is eligible, nobody can be called not eligible.
    excused = ~care.eligible & (key in ("antibiotic_1h", "fluids_3h"))
    # A first dose from before admission shows that the record does reach back to its deadline.
    uncovered = (care.deadline < admitted) & (key != "cultures_first")
    rules = [
        (zero == NEVER, "no_time_zero", ""),
        (comfort, "comfort_care", ""),
        *((lacks & ~excused, unjudged, cause) for lacks, cause in unrecorded),
        (~care.eligible, "not_eligible", ""),
        *((holds, unjudged, cause) for cause, holds in care.doubts.items()),
        (care.done <= care.deadline, "met", ""),
        (early & watched, "due", ""),
        (early & died, unjudged, "died"),
        (early & ended, unjudged, "left"),
        (early, unjudged, "record ends"),
        (unseen & uncovered, unjudged, "before admission"),
        (np.ones(len(stay), bool), "missed", ""),
    ]
    holds, statuses, causes = map(np.array, zip(*rules, strict=True))
    status, cause = statuses[holds.argmax(axis=0)], causes[holds.argmax(axis=0)]
    facts = {name: np.full(len(stay), empty) for name, empty in _NO_FACTS.items()} | care.facts
    counted = np.isin(status, ["met", "missed", "due", unjudged]) & care.eligible
    shown = np.where(counted, np.maximum(zero, care.deadline), np.where(zero < NEVER, zero, 0))
    return {
        "key": np.full(len(stay), key),
        "status": status,
        "cause": cause,
        "shown": np.maximum(shown, episodes.confirmed.to_numpy()),
        "opens": np.where(counted, care.opens, NEVER),
        "deadline": np.where(counted, care.deadline, NEVER),
        "done": np.where(counted & ~facts["date_only"], care.done, NEVER),
        "partly_unseen": unseen & np.isin(status, ["missed", "due"]),
        **facts,
    }


def _by_site(
    cohort: Cohort, recorded: Collection[str] | None, holds: Callable[[Collection[str]], object]
) -> np.ndarray:
    """For each stay, whether something `holds` of the variables that its source records."""
    site, sites = pd.factorize(cohort.stays.site.fillna(""))
    variables = (cohort.recorded[one] if recorded is None else recorded for one in sites)
    return np.array([bool(holds(one)) for one in variables], bool)[site]
