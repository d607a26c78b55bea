"""Which hours of which patients form the reference."""

from __future__ import annotations

import numpy as np

from ...errors import MissingDataError
from ...features.case_mix import FEWEST_PATIENTS
from ...features.catalogue import ventilated
from ...scores.hourly import Hourly
from ...scores.sofa import HIGHEST_SOFA, sofa
from ...scores.treatment import comfort_care, on_vasopressor
from .settings import Settings

WANTED_PATIENTS = 30


def choose_reference(
    hourly: Hourly, patient: np.ndarray, settings: Settings
) -> tuple[np.ndarray, str]:
    """The rows at SOFA 1, or the narrowest wider band that holds enough patients; and in words."""
    scores = sofa(hourly)
    total, organs = scores.sofa.to_numpy(), scores.organs_assessed.to_numpy()
    members, who = _subpopulation(hourly, settings)
    eligible = members & np.isfinite(total) & ~on_vasopressor(hourly) & ~comfort_care(hourly)

    def count(rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(patient[rows])))

    available = count(eligible)
    if available < FEWEST_PATIENTS:
        raise MissingDataError(
            f"The reference needs {FEWEST_PATIENTS} {who} with a SOFA score and off vasopressors, "
            f"and this cohort has {available}."
        )
    wanted = max(FEWEST_PATIENTS, min(WANTED_PATIENTS, available // 3))
    supports = "vasopressors"
    if count(unaided := eligible & ~ventilated(hourly)) >= wanted:
        eligible, supports = unaided, "vasopressors and ventilators"
    fewest = next(
        n for n in range(settings.fewest_organs, 0, -1) if count(eligible & (organs >= n)) >= wanted
    )
    eligible &= organs >= fewest
    for lowest, highest in [(1, 1), *((0, top) for top in range(1, HIGHEST_SOFA + 1))]:
        rows = eligible & (total >= lowest) & (total <= highest)
        if count(rows) >= wanted:
            break
    band = "1" if lowest else f"0 to {highest}"
    description = (
        f"The reference is {count(rows):,} {who} at SOFA {band}, off {supports}, "
        f"with at least {fewest} of 6 organs assessed."
    )
    if lowest == 0 or fewest < settings.fewest_organs:
        description += (
            f" It was widened, because fewer than {wanted} reached SOFA 1 with "
            f"{settings.fewest_organs} organs assessed."
        )
    return np.flatnonzero(rows), description


def _subpopulation(hourly: Hourly, settings: Settings) -> tuple[np.ndarray, str]:
    stays = hourly.cohort.stays
    members, who = np.ones(len(stays), bool), "patients"
    if settings.reference == "subpopulation":
        if settings.sex != "any":
            members &= (stays.sex == settings.sex).to_numpy()
            who = f"{settings.sex} patients"
        if (settings.youngest, settings.oldest) != (Settings.youngest, Settings.oldest):
            members &= stays.age.between(settings.youngest, settings.oldest).to_numpy()
            who += f" aged {settings.youngest:g} to {settings.oldest:g}"
    return members[hourly.stay], who


def least_ill(measured: np.ndarray, total: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """For a feature that the reference lacks: one row each from the patients at the lowest SOFA.

    Few patients at SOFA 1 have a blood gas, yet a small cohort's map must not lose the lungs.
    """
    rows = np.flatnonzero(measured & (total <= np.median(total)))
    rows = rows[np.argsort(total[rows], kind="stable")]
    first = np.sort(np.unique(patients[rows], return_index=True)[1])
    return rows[first[:FEWEST_PATIENTS]] if len(first) >= FEWEST_PATIENTS else rows[:0]
