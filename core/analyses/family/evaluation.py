"""How well families foretell the outcomes of patients who took no part in any step of fitting."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...progress import Progress, part_of
from ...records import Dataset
from ...stats.calibration import calibration_bins
from ...stats.ranking import auroc_gain, enough_of_each
from ...stats.splits import FOLDS, each_fold
from ...stats.verdict import Verdict, verdict_on_gain
from ..evidence import Evaluation, HeldOutFigure
from .database import Peers
from .figures import axis_figures, outcome_figures
from .fitting import fit_profiles, learning_profiles, training_on
from .model import REFERENCE_HOUR, Model
from .outcomes import Horizon, settled_deaths
from .prediction import family_rows
from .profiles import ORGAN_COLUMNS, Profiles
from .settings import Settings

REPORTED_HOURS = (6, 24, 48, 96)
BIN_EDGES = (0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.6, 1)
_MANY_PATIENTS = 1500
"""With more, three folds leave enough to learn from, and take half the time of five."""


@dataclass(frozen=True, eq=False)
class Details:
    """What an evaluation of families holds besides its figures."""

    hour: int
    """Of the headline figures; 0 for samples."""
    horizon: str
    calibration: dict[int, pd.DataFrame]
    """For each reported hour, predicted against observed mortality in bins."""


def evaluate(data: Dataset, settings: Settings, progress: Progress) -> Evaluation[Details]:
    progress(0, "Summarising each patient")
    profiles, horizon = learning_profiles(data, settings)
    patients = profiles.rows.patient_id
    count = 3 if patients.nunique() > _MANY_PATIENTS else FOLDS
    hours = np.unique(profiles.rows.hour)
    main = int(hours[np.abs(hours - REFERENCE_HOUR).argmin()])
    reported = profiles.rows.hour.isin([main, *REPORTED_HOURS]).to_numpy()
    parts = []
    for fold in each_fold(patients, settings.seed, part_of(progress, 0.05, 0.95), count):
        model = fit_profiles(profiles.take(fold.train), horizon, data, settings, fold.progress)
        parts.append(held_out_rows(model, profiles.take(reported & fold.test)))
    progress(0.95, "Resampling patients for the intervals")
    rows = pd.concat(parts, ignore_index=True)
    at_hour = {
        int(hour): rows[rows.hour == hour].reset_index(drop=True) for hour in np.unique(rows.hour)
    }
    samples = not model.of_stays
    figures = list(outcome_figures(at_hour, main, samples, horizon))
    figures += axis_figures(model, at_hour[main])
    standing = _standing(at_hour[main])
    return Evaluation(
        _verdict(figures, standing, horizon, None if samples else main),
        f"{count}-fold cross-validation by patient. Scaling, panels, axes and the database are "
        "made anew without each fold."
        + ("" if samples else " Each hour counts only the stays still in the unit then."),
        training_on(profiles, data, horizon),
        tuple(figures),
        _limits(samples),
        Details(
            main, horizon.name, {h: _bins(p) for h, p in at_hour.items() if p.died.notna().any()}
        ),
        standing=standing,
    )


def held_out_rows(model: Model, profiles: Profiles) -> pd.DataFrame:
    """Each new patient's family beside what became of them, and what the baselines say."""
    latent, labels = model.space.locate(profiles), profiles.labels
    rows = family_rows(model, profiles, latent).assign(
        patient_id=profiles.rows.patient_id,
        died=settled_deaths(model.horizon.outcomes(labels)),
        true_change=labels.get("sofa_change", np.nan),
        sofa=profiles.present.filter(like="sofa_").sum(axis=1),
        **{
            f"side_{panel.contrast.name}": panel.contrast.sides(labels)
            for panel in model.space.axes
        },
        **_who(profiles),
    )
    baselines = []
    for peers in model.database:
        here = np.flatnonzero(rows.compared_at_hour == peers.hour)
        if len(here):
            found = _baselines(model, peers, profiles.take(here), latent.iloc[here])
            baselines.append(pd.DataFrame(found, here))
    return rows.join(pd.concat(baselines))


def _who(profiles: Profiles) -> dict[str, pd.Series]:
    known = pd.concat([profiles.labels, profiles.features.filter(["age"])], axis=1)
    known = known.loc[:, ~known.columns.duplicated()].reindex(columns=["age", "sex", "site"])
    return {"age": pd.to_numeric(known.age, errors="coerce"), "sex": known.sex, "site": known.site}


def _baselines(
    model: Model, peers: Peers, profiles: Profiles, latent: pd.DataFrame
) -> dict[str, np.ndarray | float]:
    space, patients = model.space, profiles.rows.patient_id
    families, _ = peers.nearest(space.coordinates(latent, model.settings.risk_weight), patients)
    riskless = replace(peers, points=space.coordinates(peers.latent, 0))
    by_organs, _ = riskless.nearest(space.coordinates(latent, 0), patients)
    anyone = np.random.default_rng(0).integers(len(peers), size=families.shape)
    frames = (latent, peers.latent) if space.kind == "stays" else (profiles.labels, peers.labels)
    own, theirs = (frame.reindex(columns=ORGAN_COLUMNS).to_numpy(float) for frame in frames)

    def gap(members: np.ndarray) -> np.ndarray:
        apart = np.abs(own[:, None] - theirs[members]).reshape(len(own), -1)
        return pd.DataFrame(apart).mean(axis=1).to_numpy()

    changes = peers.members.sofa_change.dropna()
    return {
        "base_rate": peers.death_rate,
        "usual_change": changes.median() if len(changes) else np.nan,
        "mortality_without_risk": riskless.mortality(by_organs)["observed_mortality"],
        "gap": gap(families),
        "gap_without_risk": gap(by_organs),
        "gap_to_anyone": gap(anyone),
    }


def _bins(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows.died.notna()]
    return calibration_bins(
        rows.died.to_numpy(), rows.mortality.to_numpy(), rows.patient_id.to_numpy(), BIN_EDGES
    )


def _standing(rows: pd.DataFrame) -> Verdict | None:
    """Against SOFA. Samples have none, which makes the baseline a constant."""
    if not enough_of_each(rows.died):
        return None
    died, mortality, sofa = rows[["died", "mortality", "sofa"]].to_numpy(float).T
    return verdict_on_gain(auroc_gain(died, mortality, sofa, rows.patient_id))


def _verdict(
    figures: list[HeldOutFigure], standing: Verdict | None, horizon: Horizon, hour: int | None
) -> str:
    if standing is None:
        return "Too few deaths are recorded to judge the families' mortality."
    model, naive = figures[0].model, figures[0].baseline  # the AUROC for everyone comes first
    opening, rival = "A", "chance"
    if hour is not None:
        opening, rival = f"Among those still in the unit at hour {hour}, a", "SOFA"
    return (
        f"{opening} family's mortality is {standing} {rival} at ranking deaths {horizon.words}: "
        f"AUROC {model.value:.2f} ({model.low:.2f} to {model.high:.2f}) against {naive.value:.2f}."
    )


def _limits(samples: bool) -> tuple[str, ...]:
    return (
        "Held-out patients come from the same cohort. Another "
        + ("batch or laboratory" if samples else "hospital")
        + " may do worse.",
        "A family shows what happened under the care its members got, limits of treatment "
        "included. It says nothing about what a treatment would do.",
        "Min(sensitivity, precision) is taken at the best threshold for these same patients.",
    )
