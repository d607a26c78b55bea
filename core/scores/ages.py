"""When a value that still holds is growing old."""

from ..concepts.own import HOLDS
from ..concepts.variables import VARIABLES


def old_after(name: str, vital_hours: float) -> float:
    """In hours. A vital is old after `vital_hours`; what holds longer is given that much longer."""
    holds = VARIABLES[name].holds if name in VARIABLES else HOLDS
    return vital_hours * holds / VARIABLES["map"].holds
