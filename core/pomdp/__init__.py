"""Any small POMDP: its solver, its upper bound and its file formats. Quick to import."""

from .bound import informed_bound
from .files import pomdp_text, read_model, solve_file
from .model import Pomdp
from .rollout import simulated_value
from .solver import Solution, solve

__all__ = [
    "Pomdp",
    "Solution",
    "informed_bound",
    "pomdp_text",
    "read_model",
    "simulated_value",
    "solve",
    "solve_file",
]
