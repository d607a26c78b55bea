"""One row a stay, for lists and filters."""

import numpy as np
import pandas as pd

from ..records import Cohort
from .definitions import SEPSIS3, BySite, findings, judged, records_each
from .hourly import final
from .sepsis3 import SHOCK_NEEDS, sepsis_flags, sepsis_onsets
from .sofa import WINDOW_HOURS, sofa


def stay_summary(cohort: Cohort) -> pd.DataFrame:
    """The stays, with hours, first_sofa (the first day's), peak_sofa, last_sofa and sepsis.

    `sepsis3` and `septic_shock` are empty where they cannot be judged. Hours and the first day
    count from the cohort's anchor, and the rest is of the whole stay.
    """
    return judged_by_site(batch_summary(cohort), cohort.recorded)


def judged_by_site(summary: pd.DataFrame, recorded: BySite) -> pd.DataFrame:
    septic = judged(summary, recorded, SEPSIS3)
    # Its stays without sepsis are emptied too, or a hospital could add only noes to a share.
    able = septic.notna() & records_each(summary, recorded, SHOCK_NEEDS)
    shocked = summary.septic_shock.astype("boolean").where(able)
    return summary.assign(sepsis3=septic, septic_shock=shocked)


def batch_summary(cohort: Cohort) -> pd.DataFrame:
    """By each stay's own record, for a batch that does not know what its hospitals record."""
    hourly, whole = final(cohort), final(cohort.from_admission)
    total, first, last = sofa(hourly).sofa.to_numpy(), hourly.first_rows, hourly.last_rows
    flags, onsets = sepsis_flags(whole), sepsis_onsets(hourly).set_index("stay_id")
    return cohort.stays.assign(
        hours=hourly.hour[last],
        first_sofa=np.fmax.reduceat(np.where(hourly.hour <= WINDOW_HOURS, total, np.nan), first),
        peak_sofa=np.fmax.reduceat(sofa(whole).sofa.to_numpy(), whole.first_rows),
        last_sofa=total[last],
        sepsis3=findings(cohort, SEPSIS3)[SEPSIS3].array,
        septic_shock=np.logical_or.reduceat(flags.septic_shock.to_numpy(), whole.first_rows),
        onset=onsets.onset.reindex(cohort.stays.stay_id).to_numpy(),
        onset_hour=onsets.hour.reindex(cohort.stays.stay_id).to_numpy("float64"),
    )
