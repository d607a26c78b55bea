"""What a reader should know about one row's estimate, or about a whole file."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...concepts.variables import VARIABLES
from ...features.summaries import own_behind
from ...records import Records, SampleTable
from ...scores.sofa import ORGANS
from .matching import matched
from .model import Model
from .profiles import ORGAN_COLUMNS, Profiles

FEWEST_ORGANS = 4
_OFTEN_OUT_OF_RANGE = 0.25
_NAMES_LISTED = 10
_NO_SURVIVAL = "Mortality is empty: the labels follow too few samples toward day 30."
_CRITICAL = "A value is critical, and the model can miss what that means."
_SUPPORTED = "This patient is on life support, and the model can miss what that means."
_BEYOND = "This patient is sicker than nearly all in the database, so the risk may be far higher."


def prediction_notes(model: Model, data: Records) -> list[str]:
    """What the user should know about the model, and these records as a whole."""
    data, names = matched(model, data), model.space.scaler.names
    notes = [] if model.horizon.name else [_NO_SURVIVAL]
    notes += [model.doubt] if model.doubt else []
    if isinstance(data, SampleTable):
        given = data.values.columns[data.values.notna().any()]
        lacking, unknown = (
            pd.Index(names).difference(given, False),
            given.difference(list(names), False),
        )
        of_all = f"of the model's {len(names):,} measurements"
        groups = {
            f"{of_all} are lacking, and count as average": lacking,
            "of those lacking are in a panel": lacking.intersection(model.space.panel_features),
        }
    else:
        unused = data.variables - {name.partition(":")[0] for name in names}
        held = [one for name, one in {**VARIABLES, **data.own.variables}.items() if name in unused]
        groups, unknown = {}, pd.Index([one.label for one in held if one.kind == "measurement"])
    groups["measurements are unknown to the model, and not used"] = unknown
    return notes + [
        f"{len(found):,} {words}: {_listed(found)}."
        for words, found in groups.items()
        if len(found)
    ]


def row_notes(
    model: Model,
    profiles: Profiles,
    found: dict[str, np.ndarray],
    withheld: dict[str, np.ndarray],
    favourable: np.ndarray,
) -> np.ndarray:
    """`favourable` marks the estimates below the death rate of the whole database."""
    space, hours = model.space, profiles.rows.hour.to_numpy()
    flags = {**withheld, model.doubt: np.full(len(hours), bool(model.doubt))}
    critical, supported = profiles.rows[["critical", "life_support"]].to_numpy().T
    flags |= {
        _CRITICAL: favourable & critical,
        _SUPPORTED: favourable & supported & ~critical,
        _BEYOND: found["beyond_database"],
    }
    flags["No one in the database is near."] = found["no_one_near"]
    if space.kind == "stays":
        organs = organs_assessed(profiles.present)
        flags["No organ is assessed yet."] = organs == 0
        for count in range(1, FEWEST_ORGANS):
            flags[f"Little was measured: only {count} of {len(ORGANS)} organs."] = organs == count
        if "vasopressor:now" not in space.scaler.names:
            treated = profiles.present.sofa_cardiovascular.to_numpy() >= 2
            flags["The model has learnt nothing of vasopressors."] = treated
        for name in space.scaler.names:
            if name.endswith(":now") and (one := own_behind(name, model.own)):
                flags[f"{one.label} is not known."] = profiles.features[name].isna().to_numpy()
        flags[f"The database stops at hour {model.hours[-1]}."] = hours > 1.5 * model.hours[-1] + 1
    else:
        unusual = space.scaler.share_out_of_range(profiles.features) > _OFTEN_OUT_OF_RANGE
        flags["Many values lie outside the database's range: check units and batch."] = unusual
    notes = np.full(len(hours), "", object)
    for words, flagged in flags.items():
        notes[flagged] += words + " "
    if space.kind == "samples":
        gaps = profiles.features[space.panel_features].isna()
        for row in np.flatnonzero(gaps.any(axis=1)):
            lacking = gaps.columns[gaps.iloc[row]]
            notes[row] += (
                f"Lacks {len(lacking)} of {gaps.shape[1]} panel measurements: {_listed(lacking)}."
            )
    return np.array([note.strip() for note in notes], object)


def organs_assessed(present: pd.DataFrame) -> np.ndarray:
    return present[ORGAN_COLUMNS].count(axis=1).to_numpy()


def _listed(names: pd.Index) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(names[:_NAMES_LISTED]) + more
