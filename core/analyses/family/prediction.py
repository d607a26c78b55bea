"""Each patient's family, summed up in one row an hour."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...features.batches import stay_batches
from ...records import Dataset, SampleTable
from ...scores.hourly import as_known
from .database import Peers
from .matching import matched, with_known_owners
from .model import Model
from .notes import row_notes
from .outcomes import HORIZON_DAYS
from .profiles import Profiles, nearest_landmark, sample_profiles, stay_profiles

_LEAST_MEASURED = 0.1
_MORTALITY = ["mortality", "mortality_low", "mortality_high"]


def predict(model: Model, data: Dataset, last_only: bool) -> pd.DataFrame:
    parts = [
        family_rows(model, profiles, model.space.locate(profiles))
        for profiles in profiles_of(model, data, last_only)
    ]
    name = "sample_id" if isinstance(data, SampleTable) else "stay_id"
    return pd.concat(parts, ignore_index=True).rename(columns={"id": name})


def profiles_of(model: Model, data: Dataset, last_only: bool) -> Iterator[Profiles]:
    data = matched(model, data)
    names = model.space.scaler.names
    if isinstance(data, SampleTable):
        yield with_known_owners(model, sample_profiles(data, names))
        return
    for hourly in map(as_known, stay_batches(data)):
        rows = hourly.last_rows if last_only else np.arange(len(hourly))
        yield from with_known_owners(
            model, stay_profiles(hourly, rows, names, model.own)
        ).in_parts()


def family_rows(model: Model, profiles: Profiles, latent: pd.DataFrame) -> pd.DataFrame:
    points = model.space.coordinates(latent, model.settings.risk_weight)
    hours, patients = profiles.rows.hour.to_numpy(), profiles.rows.patient_id
    places = nearest_landmark(hours, model.hours)
    found: dict[str, np.ndarray] = {}
    for place in np.unique(places) if len(places) else [0]:
        rows = np.flatnonzero(places == place)
        summary = _summary(model, model.database[place], points[rows], patients.iloc[rows])
        summary["beyond_database"] = model.database[place].beyond(latent.iloc[rows])
        summary["favourable"] = summary["mortality"] < model.database[place].usual_mortality
        for name, values in summary.items():
            found.setdefault(name, np.empty(len(places), values.dtype))[rows] = values
    # A family that is less ill than the patient sets no upper limit to their risk.
    found["mortality_high"][found["beyond_database"] & np.isfinite(found["mortality"])] = 1
    # One deadly value among many normal ones hardly moves a patient away from those who did well.
    favourable = found.pop("favourable")
    endangered = (profiles.rows.critical | profiles.rows.life_support).to_numpy()
    found["doubted"] = bool(model.doubt) | (favourable & endangered)
    withheld = _withheld(model, profiles)
    blank = np.any(list(withheld.values()), axis=0)
    columns = {"id": profiles.rows.id.array, "hour": hours}
    columns |= {name: np.where(blank, np.nan, found.pop(name)) for name in _MORTALITY}
    columns |= {"horizon": model.horizon.name, "sofa_change": found.pop("sofa_change"), **found}
    if model.subphenotypes:
        columns["subphenotype"] = model.subphenotypes.assign(latent)
    shown = [name for name in latent.columns if name.startswith(("axis_", "classifier_"))]
    columns |= {name: latent[name].to_numpy() for name in shown}
    columns["note"] = row_notes(model, profiles, found, withheld, favourable)
    return pd.DataFrame(columns)


def _withheld(model: Model, profiles: Profiles) -> dict[str, np.ndarray]:
    """The rows that get no mortality, by the reason."""
    if not model.of_stays:
        measured = profiles.features.notna().mean(axis=1).to_numpy()
        return {"Too little is measured to judge.": measured < _LEAST_MEASURED}
    past = profiles.rows.hour.to_numpy() >= 24 * HORIZON_DAYS
    return {f"Past day {HORIZON_DAYS}.": past & (model.horizon.name == "30d")}


def _summary(
    model: Model, peers: Peers, points: np.ndarray, patients: pd.Series
) -> dict[str, np.ndarray]:
    families, distance = peers.nearest(points, patients)
    scored = peers_with_sofa_change(model, peers)
    changes = scored.sofa_change(
        families if scored is peers else scored.nearest(points, patients)[0]
    )
    return {
        **peers.mortality(families, distance),
        **changes,
        "sofa_change_from_hour": np.full(len(points), scored.hour),
        "early_death_ratio": peers.timing(families)["early_death_ratio"],
        "compared_at_hour": np.full(len(points), peers.hour),
        "distance": distance.mean(axis=1),
        "no_one_near": distance.mean(axis=1) > peers.reach,
    }


def peers_with_sofa_change(model: Model, peers: Peers) -> Peers:
    """These peers or, where the records stop before another day is out, the latest that go on."""
    earlier = (other for other in reversed(model.database) if other.hour <= peers.hour)
    return next((p for p in earlier if p.counts.sofa_changes_known.sum() > p.headcount / 10), peers)
