"""The numbers of a stay's figure, with a row an hour."""

import numpy as np
import pandas as pd

from core.analyses.timelines import Kind, Timeline

from ..downloads import STAY
from .words import column_label, unit_factor


def stay_table(timeline: Timeline, hours: np.ndarray, si: bool) -> pd.DataFrame:
    """Both clusters, the shifts, and each value that is drawn with the word for its level."""
    columns: dict[str, object] = {STAY: timeline.stay_id, "Hour": hours}
    for ribbon in timeline.ribbons:
        kind = ribbon.clustering.kind
        title = f"{kind.capitalize()} cluster"
        columns[title] = [kind.code(cluster) for cluster in ribbon.clusters[hours]]
        columns[f"{title}, as true of this hour"] = ribbon.names[hours]
        columns[f"{title}, degree in it (0 to 1)"] = ribbon.membership[hours]
    code = Kind.MONITORING.code
    shifts = {
        shift.hour: f"{code(shift.left)} to {code(shift.entered)}" for shift in timeline.shifts
    }
    columns["Lasting shift"] = [shifts.get(hour, "") for hour in hours]
    for ribbon in timeline.ribbons:
        clustering, kind = ribbon.clustering, ribbon.clustering.kind
        for name in ribbon.present(hours):
            values = ribbon.values[name][hours]
            words = np.take(kind.level_words, clustering.sets_of(name).levels(values))
            columns[column_label(clustering, name, si)] = values * unit_factor(clustering, name, si)
            columns[f"{clustering.label(name)}, level"] = words
    return pd.DataFrame(columns)
