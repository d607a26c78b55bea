"""A family model on other records: what it reads, what it claims, and its level there."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import in_batches
from ...features.inputs import variables_behind
from ...records import Cohort, Records, SampleTable
from ..claims import Claims
from ..risk_claims import odds_shift
from .matching import labels_of, matched, with_known_owners
from .model import REFERENCE_HOUR, Model
from .outcomes import Horizon, choose_horizon, settled_deaths, supported_horizons
from .prediction import family_rows
from .profiles import ORGAN_COLUMNS, Profiles, landmark_profiles, sample_profiles


def inputs(model: Model) -> list[str]:
    names = model.space.scaler.names
    return (
        variables_behind((name.partition(":")[0] for name in names), model.own)
        if model.of_stays
        else list(names)
    )


def claims(model: Model, data: Records) -> list[Claims]:
    """Where the model's horizon is not recorded, it only ranks the deaths that are."""
    data = matched(model, data)
    own, recorded = model.horizon.name, supported_horizons(labels_of(data))
    if not (own and recorded):
        return []
    found = _deaths(model, data, own if own in recorded else recorded[0])
    return [found] if len(found.rows) else []


def recalibrate(model: Model, data: Records) -> Model:
    """Multiplies all odds of death by the one factor that makes as many expected as observed."""
    data = matched(model, data)
    if not model.horizon.name:
        raise MissingDataError("This model gives no mortality, so it has no level to recalibrate.")
    if model.horizon.name not in supported_horizons(labels_of(data)):
        raise MissingDataError(
            f"This model foretells death {model.horizon.words}, which these records do not hold."
        )
    ratio = float(np.exp(odds_shift(_deaths(model, data, model.horizon.name).rows)))
    database = (replace(peers, odds_ratio=peers.odds_ratio * ratio) for peers in model.database)
    return replace(model, database=tuple(database))


def _deaths(model: Model, data: Records, wanted: str) -> Claims:
    horizon = choose_horizon(labels_of(data), wanted)
    names, key, name = model.space.scaler.names, "death", f"Death {horizon.words}"
    rival = "SOFA"
    if isinstance(data, SampleTable):
        profiles = sample_profiles(data, names)
        organs = profiles.labels.filter(ORGAN_COLUMNS).select_dtypes("number")
        rows = _rows(model, profiles, horizon, organs)
        if not organs.notna().any(axis=1).all():
            rival, rows = "A constant", rows.assign(baseline=0.0)
    else:

        def of_batch(batch: Cohort) -> pd.DataFrame:
            profiles = landmark_profiles(batch, names, hours=[REFERENCE_HOUR], own=model.own)
            return _rows(model, profiles, horizon, profiles.present[ORGAN_COLUMNS])

        rows = in_batches(data, of_batch)
        key, name = f"death_{REFERENCE_HOUR}h", f"{name}, from hour {REFERENCE_HOUR}"
    settled = rows.dropna(subset="observed")
    kept = settled.dropna().reset_index(drop=True)
    left_out = {
        f"Not in the unit at hour {REFERENCE_HOUR}": len(data) - len(rows),
        f"Death {horizon.words} is not known": len(rows) - len(settled),
        "Too little is measured": len(settled) - len(kept),
    }
    reasons = tuple((reason, count) for reason, count in left_out.items() if count)
    if horizon.name == model.horizon.name:
        return Claims(key, name, "risk", rival, kept, reasons)
    name += f", ranked by the risk of death {model.horizon.words}"
    return Claims(key, name, "rank", rival, kept, reasons)


def _rows(model: Model, profiles: Profiles, horizon: Horizon, organs: pd.DataFrame) -> pd.DataFrame:
    parts = with_known_owners(model, profiles).in_parts()
    said = [family_rows(model, part, model.space.locate(part)).mortality for part in parts]
    return pd.DataFrame(
        {
            "stay_id": profiles.rows.id,
            "patient_id": profiles.rows.patient_id,
            "observed": settled_deaths(horizon.outcomes(profiles.labels)),
            "predicted": np.concatenate(said),
            "baseline": organs.sum(axis=1),
        }
    )
