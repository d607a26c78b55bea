"""Why a sound resource may give no row. Its sender is warned, and has nothing to mend."""

from ..meaning import EXCLUSIONS, UNKNOWN_SPECIMEN
from ..plain.checking import UNKNOWN_NAME
from ..plain.standard import NO_VALUE, UNKNOWN_UNIT
from ..raw import UNUSED

OTHER_TYPE = "resource type that is not read"
OUTPATIENT = "outpatient visit, which is no stay"
UNUSED_DRUG = "drug that no analysis uses"
UNUSED_ORDER = "order for a drug that is no antibiotic"
UNUSED_PROCEDURE = "procedure that no analysis uses"
SINGLE_DOSE = "single dose of a vasoactive drug"
PROPOSAL = "not yet an order"
PROHIBITION = "order not to give a drug"
EMPTY = "no value"
VAGUE_CODE = "code that does not tell its specimen"
ARTEFACT = "likely artefact of a monitor"
UNDONE = "a deletion that a later version undoes"

UNKNOWN_CODES = (UNKNOWN_NAME, UNKNOWN_SPECIMEN, UNKNOWN_UNIT, NO_VALUE, VAGUE_CODE)
ASIDES = (
    *(OTHER_TYPE, OUTPATIENT, UNUSED, UNUSED_DRUG, UNUSED_ORDER, UNUSED_PROCEDURE),
    *(SINGLE_DOSE, PROPOSAL, PROHIBITION, EMPTY, UNDONE, ARTEFACT, *EXCLUSIONS, *UNKNOWN_CODES),
)


def is_error(reason: str) -> bool:
    return not reason.startswith(ASIDES)
