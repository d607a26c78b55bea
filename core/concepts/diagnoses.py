"""Whether a diagnosis, in words or as a code, names sepsis."""

import re

_WORDS = re.compile(r"sepsis|\bseptica?emi|\bseptic shock", re.IGNORECASE)
_NOT_STATED = re.compile(
    r"(\b(no|not|non|without|r/o|rule out|query|possible|suspected|symptoms of|history of)\W+|\? ?)"
    r"(\w*sepsis|septic\w*)|sepsis\W+(ruled out|excluded)|\b(anti|a)sepsis|sepsis ?\?",
    re.IGNORECASE,
)
_CODES = re.compile(
    r"(?<![\w.])("
    r"038(\.?\d\d?)?|995\.?9[12]|785\.?52"  # ICD-9-CM
    r"|A4[01](\.?\d\d?)?|R65\.?2[01]|R57\.?2|A02\.?1|A(2[026]|32|42)\.?7|A54\.?86|B37\.?7"  # ICD-10
    r"|O85|T81\.?44\w*"
    r")(?!\.?\w)",
    re.IGNORECASE,
)


def names_sepsis(diagnosis: str) -> bool:
    """Sepsis must be named outright: an infection beside a failing organ is not enough."""
    return bool(_CODES.search(diagnosis) or _WORDS.search(_NOT_STATED.sub(" ", diagnosis)))
