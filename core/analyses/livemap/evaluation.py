"""How well the distance ranks death in patients kept out of the fit, beside SOFA."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import Limit, in_batches, sample_patients
from ...outcomes import counted_deaths, deaths_in
from ...progress import Progress, part_of
from ...records import Cohort, Stays
from ...scores.hourly import as_known
from ...scores.sofa import sofa
from ...stats.estimate import Estimate, patient_bootstrap, proportion
from ...stats.ranking import FEWEST_OF_EACH, auroc, auroc_estimate, auroc_gain, enough_of_each
from ...stats.splits import FOLDS, each_fold, still_in_unit, subgroups
from ...stats.verdict import Verdict, verdict_against, verdict_on_gain
from ...wording import capital
from ..claims import Claims
from ..evidence import Evaluation, HeldOutFigure, Training, auroc_figures
from ..risk_claims import risk_claims, sofa_at
from .fitting import ZONE_SHARE, fit_on_sample, reference_lengths
from .model import Model
from .prediction import place
from .settings import Settings

HOUR = 48
EARLIER_HOURS = (24, 12, 6, 0)
"""For a cohort in which under a quarter of the stays reach `HOUR`."""
CLAIMED_HOURS = (HOUR, 24)
LIMIT = Limit(8000)
HIGH_SOFA = 6


@dataclass(frozen=True, eq=False)
class Details:
    """What an evaluation found beyond its figures."""

    hour: int
    outcome: str
    stays_placed: Estimate
    """The share of stays with enough features for a distance."""
    feature_shares: pd.DataFrame
    """feature, share: its mean share of the squared distance."""
    by_sofa: pd.DataFrame
    """sofa, then the stays and deaths in the nearer and the farther half at that total."""


def evaluate(cohort: Cohort, settings: Settings, progress: Progress) -> Evaluation[Details]:
    """Place each stay with a map fitted on the other folds, and rank death by the distance."""
    hour, stays, parts = _leading_hour(cohort), cohort.stays, []
    for fold in each_fold(stays.patient_id, settings.seed, part_of(progress, 0, 0.85)):
        try:
            model = fit_on_sample(cohort.select(stays.stay_id[fold.train]), settings)
        except MissingDataError as error:
            raise MissingDataError(
                f"Too few patients remain with a fifth held out. {error}"
            ) from None
        held = cohort.select(stays.stay_id[fold.test])
        parts.append(at_hour(model, held, hour)[still_in_unit(held, hour)])
    progress(0.85, "Resampling patients")
    return _summarise(cohort, pd.concat(parts, ignore_index=True), hour)


def claims(model: Model, cohort: Stays) -> list[Claims]:
    """That the farther patient is the likelier to die, and that the zone holds the reference."""
    deaths, found = counted_deaths(cohort.stays), []
    hours = dict.fromkeys((_leading_hour(cohort), *CLAIMED_HOURS))
    if not np.isfinite(deaths.died).any():
        return []

    def at_each_hour(batch: Cohort) -> pd.DataFrame:
        distances = {f"distance {hour}": at_hour(model, batch, hour).distance for hour in hours}
        return pd.DataFrame(distances | {f"sofa {hour}": sofa_at(batch, hour) for hour in hours})

    placed, outcome = in_batches(cohort, at_each_hour), capital(deaths.name)
    for hour in hours:
        distance, score = placed[[f"distance {hour}", f"sofa {hour}"]].to_numpy().T
        claim = risk_claims("death", outcome, cohort, hour, deaths.died, distance, score)
        found.append(replace(claim, kind="rank"))
    with suppress(MissingDataError):  # too few patients for a reference
        found += [_zone_claims(model, cohort)]
    return found


def _leading_hour(cohort: Stays) -> int:
    return next((h for h in (HOUR, *EARLIER_HOURS) if still_in_unit(cohort, h).mean() >= 0.25), 0)


def _zone_claims(model: Model, cohort: Stays) -> Claims:
    some = sample_patients(cohort, LIMIT, model.settings.seed)
    stay, length = reference_lengths(model, some)
    placed = np.isfinite(length)
    outside = pd.Series(length[placed] / model.unit > model.healthy_edge).groupby(stay[placed])
    rows = some.stays[["stay_id", "patient_id"]].assign(observed=100 * outside.mean()).dropna()
    rows = rows.assign(predicted=100 * (1 - ZONE_SHARE), baseline=rows.observed.mean())
    name = "Hours outside the zone, of patients like its reference"
    left_out = (("No such hour, or not in the random sample", len(cohort) - len(rows)),)
    return Claims("outside_zone", name, "amount", "The cohort's mean", rows, left_out, "%")


def at_hour(model: Model, cohort: Cohort, hour: int = HOUR) -> pd.DataFrame:
    """A row a stay: its outcome, and its distance and SOFA as known by that hour."""
    known = cohort.known_after(hour)
    hourly = as_known(known)
    placed = place(model, known, last_only=True).drop(columns="stay_id")
    placed["sofa"] = sofa(hourly).sofa.to_numpy()[hourly.last_rows]
    return pd.concat([cohort.stays, placed], axis=1)


def auroc_at_equal_sofa(stays: pd.DataFrame, died: np.ndarray) -> Estimate:
    """Of all pairs with one SOFA total and one death, the share where the farther patient died."""
    total, distance = stays.sofa.to_numpy(), stays.distance.to_numpy()

    def concordance(rows: np.ndarray) -> float:
        right = pairs = 0.0
        for level in np.unique(total[rows]):
            equal = rows[total[rows] == level]
            if count := died[equal].sum() * (1 - died[equal]).sum():
                right, pairs = right + count * auroc(died[equal], distance[equal]), pairs + count
        return right / pairs if pairs else np.nan

    return patient_bootstrap(concordance, stays.patient_id)


def _summarise(cohort: Cohort, stays: pd.DataFrame, hour: int) -> Evaluation[Details]:
    placed = stays[stays.distance.notna() & stays.sofa.notna()]
    deaths = deaths_in(placed, counted_deaths(cohort.stays).place)
    outcome, died = deaths.name, deaths.died
    known, died = placed[np.isfinite(died)], died[np.isfinite(died)]
    figures = _death_figures(known, died, outcome, hour)
    judged = bool(figures)
    gain = auroc_gain(died, known.distance.to_numpy(), known.sofa.to_numpy(), known.patient_id)
    standing = verdict_on_gain(gain)
    verdict = _verdict(figures, standing, outcome, hour)
    inside = placed[placed.sofa == 1]
    high = (placed.sofa >= HIGH_SOFA).to_numpy(float)
    figures += [
        HeldOutFigure(
            f"AUROC for a SOFA of {HIGH_SOFA} or more at the same hour",
            auroc_estimate(high, placed.distance.to_numpy(), placed.patient_id),
            "Chance",
            _fixed(0.5, placed),
            key="high_sofa_auroc",
        ),
        HeldOutFigure(
            "Share of patients at SOFA 1 inside the reference zone",
            proportion((inside.distance <= inside.healthy_edge).sum(), len(inside)),
            "Intended",
            _fixed(ZONE_SHARE, inside),
            key="zone_coverage",
        ),
    ]
    shares = placed.filter(regex="^share_").fillna(0).mean().sort_values(ascending=False)
    features = shares.index.str.removeprefix("share_")
    return Evaluation(
        verdict=verdict,
        method=(
            f"{FOLDS} folds by patient. Each of the {len(stays):,} stays still in the unit at hour "
            f"{hour} is placed from what was known then, by a map fitted on the other folds."
        ),
        training=Training.on(cohort, "Every stay was held out once."),
        figures=tuple(figures),
        limits=(
            "The distance describes a state; it is not a probability of death.",
            f"Stays that ended by hour {hour} are left out, since a last hour gives away the end.",
            "Features adopted from a search of this cohort were chosen outside these folds.",
        ),
        details=Details(
            hour,
            outcome,
            stays_placed=proportion(stays.distance.notna().sum(), len(stays)),
            feature_shares=pd.DataFrame({"feature": features, "share": shares.array}),
            by_sofa=_halves(known, died),
        ),
        standing=standing if judged else None,
    )


def _death_figures(
    stays: pd.DataFrame, died: np.ndarray, outcome: str, hour: int
) -> list[HeldOutFigure]:
    if not enough_of_each(died):
        return []
    name, columns = f"AUROC for {outcome}", (died, stays.distance, stays.sofa, stays.patient_id)
    figures = auroc_figures(
        f"{name} at hour {hour}", "Hourly SOFA", columns, subgroups(stays), key="death_auroc"
    )
    name, found = f"{name} among equal SOFA", auroc_at_equal_sofa(stays, died)
    equal = HeldOutFigure(name, found, "Hourly SOFA", _fixed(0.5, stays), key="equal_sofa_auroc")
    return [*figures, equal]


def _verdict(figures: list[HeldOutFigure], standing: Verdict, outcome: str, hour: int) -> str:
    if not figures:
        return (
            f"Among those still in the unit at hour {hour} there are fewer than {FEWEST_OF_EACH} "
            "deaths or survivors, so the distance is checked only against SOFA."
        )
    overall, equal = figures[0], figures[-1].model
    return (
        f"Among those still in the unit at hour {hour}, the distance is {standing} SOFA at ranking "
        f"{outcome}: AUROC {overall.model.value:.2f} against {overall.baseline.value:.2f}. Among "
        f"patients with equal SOFA it is {verdict_against(equal, 0.5)} chance "
        f"({equal.value:.2f}, {equal.low:.2f} to {equal.high:.2f})."
    )


def _halves(stays: pd.DataFrame, died: np.ndarray) -> pd.DataFrame:
    far = (stays.distance > stays.groupby("sofa").distance.transform("median")).to_numpy()
    counts = {
        "near_stays": ~far,
        "near_deaths": died * ~far,
        "far_stays": far,
        "far_deaths": died * far,
    }
    return (
        pd.DataFrame(counts)
        .groupby(stays.sofa.to_numpy())
        .sum()
        .astype(int)
        .reset_index(names="sofa")
    )


def _fixed(value: float, stays: pd.DataFrame) -> Estimate:
    return Estimate.bare(value, stays.patient_id.nunique())
