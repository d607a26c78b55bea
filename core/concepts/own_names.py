"""The name that a study's own variable or fact goes by, and the names that it cannot have."""

import re
import unicodedata

from ..errors import AtlasError
from .bands import ORGANS
from .facts import FACT_NAMES, FACTS, IDENTIFYING, PERSONAL_NAMES
from .variables import VARIABLES, spelling_key

LONGEST_LABEL = 60
_COLUMNS = """
    stay_id patient_id sample_id time hour hours clock watched_until events none
    anchored_at admission first_sofa peak_sofa last_sofa sepsis3 septic_shock onset onset_hour
    sofa sofa2 sirs qsofa news2 sofa_at_least suspected_infection organs_assessed
    uncounted_vasopressor anchor coded_sepsis gcs_scored antibiotics record_ends
    pf_ratio urine_24h urine_6h vasopressor ventilated male fluid_balance shock_index
    bun_creatinine norepinephrine_equivalent
"""
_DEFINITIONS = "sepsis3 sepsis3_mimic_code antibiotics_only adult_sepsis_event recorded"
WORKED_OUT = frozenset(_COLUMNS.split()).union(
    (f"{score}_{organ}" for score in ("sofa", "sofa2") for organ in ORGANS),
    (key + part for key in _DEFINITIONS.split() for part in ("", "_onset", "_onset_hour")),
)
"""The features and the columns of scores, lists and exports."""
_IDENTIFIES = re.compile(
    r"\b(mrn|dob|ssn|sur ?name|fore ?name|initials|address|e ?mail|(tele)?phone|post ?code|zip"
    r"|passport|personnummer|(vor|nach)name|geburtsdatum|prénom|date de naissance|birth ?day"
    r"|(patient|pt|subject|participant|first|last|full|given|family|maiden)( s)? ?name"
    r"|name of (the )?patient|date of birth|birth ?date"
    r"|(record|hospital|nhs|insurance|security|national|personal) (number|no|id))\b"
)


def own_name(label: str) -> str:
    """`IL-6` gives `il_6`."""
    name = "_".join(_words(label))
    if not name or len(label) > LONGEST_LABEL:
        raise AtlasError(f"{label!r} needs a letter or digit, in up to {LONGEST_LABEL} characters.")
    refuse_identifying(label)
    if name in VARIABLES or name in FACTS or name in WORKED_OUT:
        raise AtlasError(
            f"{label!r} cannot be new, since {name} is built in. To keep it apart, give it "
            f"another name in a mapping file, as in 'new variable: Study {label}'."
        )
    return f"x_{name}" if name[0].isdigit() else name


def refuse_identifying(label: str) -> None:
    key = spelling_key(label)
    known = PERSONAL_NAMES.get(key) or FACT_NAMES.get(key)
    if known in IDENTIFYING or _IDENTIFIES.search(" ".join(_words(label))):
        raise AtlasError(f"{label!r} says who the patient is, which a cohort never holds.")


def _words(label: str) -> list[str]:
    # Marks are kept, since some scripts write their vowels with them.
    folded = unicodedata.normalize("NFKC", label).casefold()
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split()
