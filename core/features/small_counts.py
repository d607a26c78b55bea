"""Counts of patients that may leave a workspace."""

import numpy as np

from .case_mix import FEWEST_PATIENTS


def masked_counts(patients: np.ndarray, needed: np.ndarray | int) -> np.ndarray:
    """Each count under ten as `needed` if it reaches that, and else as 0."""
    masked = np.where(patients >= FEWEST_PATIENTS, patients, needed * (patients >= needed))
    return masked.astype(patients.dtype)
