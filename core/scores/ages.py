"""When a value that still holds is growing old."""

from ..concepts.variables import VARIABLES


def old_after(name: str, vital_hours: float) -> float:
    """In hours. A vital is old after `vital_hours`; what holds longer is given that much longer."""
    return vital_hours * VARIABLES[name].holds / VARIABLES["map"].holds
