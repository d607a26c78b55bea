"""The latent space: from a patient's measurements to a few axes that a clinician can read."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.case_mix import FEWEST_PATIENTS
from ...parallel import in_order
from ...progress import Progress, part_of, quiet
from ...stats.verdict import Verdict
from .contrasts import STAY_AXES, Contrast, chosen_axes, possible_contrasts
from .cross_fitting import NEW, assign_folds, one_row_each
from .outcomes import settled_deaths
from .panels import Panel, fit_panel
from .profiles import ORGAN_COLUMNS, Kind, Profiles
from .risk import DEATHS_FOR_ENSEMBLE, ExpectedChange, Inputs, Risk, graded_target
from .scaling import FEWEST_PROTEINS, FeatureScaler, varied
from .settings import Settings

# How far apart two patients are for a whole probability, a SOFA point or a unit of log odds.
AXIS_WEIGHT = 1.0
ORGAN_POINT_WEIGHT = 0.3
SEPSIS_WEIGHT = 0.5
RISK_WEIGHT = 1.3
CHANGE_WEIGHTS = {"stays": 0.15, "samples": 0.3}

_FEWEST_CHANGES = 20
_PANEL_SUMMARIES = ("now", "lowest", "highest", "mean_24h", "rate_24h")


@dataclass(frozen=True, eq=False)
class LatentSpace:
    kind: Kind
    scaler: FeatureScaler
    candidates: np.ndarray
    """The positions of the features that may enter a panel."""
    missing_indicators: np.ndarray
    """The positions of those whose absence is itself a sign."""
    folds: dict[str, int]
    usual: pd.Series
    """The mean of each present score, which stands in for an organ that was not assessed."""
    possible_axes: dict[str, str] = field(default_factory=dict)
    """The title of each label that could be an axis."""
    axes: tuple[Panel, ...] = ()
    classifiers: tuple[Panel, ...] = ()
    """For sepsis and septic shock. They take no part in likeness."""
    risk: Risk | None = None
    change: ExpectedChange | None = None

    @property
    def axis_columns(self) -> list[str]:
        return [f"axis_{panel.contrast.name}" for panel in self.axes]

    @property
    def informative_axes(self) -> dict[str, str]:
        """The titles, by column, of the axes that beat chance. No other may describe a patient."""
        return {
            column: panel.contrast.title
            for column, panel in zip(self.axis_columns, self.axes, strict=True)
            if panel.standing is Verdict.BETTER
        }

    @property
    def panel_features(self) -> list[str]:
        return list(dict.fromkeys(name for panel in self.axes for name in panel.features.index))

    def locate(self, profiles: Profiles) -> pd.DataFrame:
        """Axes, classifiers, `risk` in log odds, `expected_change` and the present scores."""
        inputs = self.inputs(profiles)
        candidates = np.nan_to_num(inputs.scores[:, self.candidates])
        columns = {
            f"{role}_{panel.contrast.name}": panel.probability(candidates, inputs.folds)
            for role, panels in (("axis", self.axes), ("classifier", self.classifiers))
            for panel in panels
        }
        if self.risk:
            columns["risk"] = self.risk.log_odds(inputs)
        if self.change:
            columns["expected_change"] = self.change.points(inputs)
        columns |= {name: profiles.present[name].to_numpy() for name in profiles.present.columns}
        return pd.DataFrame(columns, profiles.rows.index)

    def coordinates(self, latent: pd.DataFrame, risk_weight: float) -> np.ndarray:
        """The points between which likeness is plain distance."""
        weights = dict.fromkeys(self.axis_columns, AXIS_WEIGHT)
        for name in self.usual.index:
            weights[name] = ORGAN_POINT_WEIGHT if name in ORGAN_COLUMNS else SEPSIS_WEIGHT
        if self.change:
            weights["expected_change"] = CHANGE_WEIGHTS[self.kind]
        if self.risk:
            weights["risk"] = RISK_WEIGHT * risk_weight
        values = latent[list(weights)].to_numpy(float)
        usual = self.usual.reindex(list(weights)).to_numpy()
        return np.where(np.isnan(values), usual, values) * list(weights.values())

    def inputs(self, profiles: Profiles) -> Inputs:
        scores = self.scaler.scores(profiles.features)
        gaps = np.isnan(scores)
        filled = np.where(gaps, 0, scores)
        scale = np.array([self._column_scale(name) for name in self.scaler.names])
        parts = [filled * scale, gaps[:, self.missing_indicators]]
        if self.kind == "stays" or len(scale) < FEWEST_PROTEINS:
            parts.append(np.maximum(np.abs(filled) - 0.5, 0) * (0.7 * scale))
        folds = np.array(
            [self.folds.get(patient, NEW) for patient in profiles.rows.patient_id], int
        )
        hours, patients = profiles.rows.hour.to_numpy(), profiles.rows.patient_id.to_numpy()
        straight = len(scale) + len(self.missing_indicators)
        return Inputs(scores, np.hstack(parts), straight, hours, patients, folds)

    def _column_scale(self, name: str) -> float:
        """A present value is one column beside its many summaries, so it is penalised less."""
        if self.kind == "samples":
            return 1.0
        return (
            3.0 if name == "age:now" else 1.6 if name.endswith(":now") or "ward:" in name else 1.0
        )


def fit_space(
    profiles: Profiles,
    outcomes: pd.DataFrame,
    kind: Kind,
    settings: Settings,
    progress: Progress = quiet,
) -> LatentSpace:
    space = _unfitted_space(profiles, outcomes, kind, settings.seed)
    inputs = space.inputs(profiles)
    space = _with_panels(space, profiles, inputs, settings, part_of(progress, 0, 0.3))
    patients, width = profiles.rows.patient_id, len(space.scaler.names)
    # A stay's rows repeat its one outcome, so the penalty grows with their number.
    penalty = max(2, 0.4 * width) * len(profiles) / patients.nunique()
    died = settled_deaths(outcomes)
    deaths, survivors = (patients[died == side].nunique() for side in (1, 0))
    if min(deaths, survivors) >= FEWEST_PATIENTS:
        target = graded_target(outcomes, profiles.labels, kind == "samples")
        ensemble = kind == "stays" and deaths >= DEATHS_FOR_ENSEMBLE
        risk = Risk.fit(
            inputs, target, died, penalty, ensemble, settings.seed, part_of(progress, 0.3, 1)
        )
        space = replace(space, risk=risk)
    change = profiles.labels.get("sofa_change")
    if change is not None and patients[change.notna()].nunique() >= _FEWEST_CHANGES:
        space = replace(
            space, change=ExpectedChange.fit(inputs, change.to_numpy(float), penalty / 2)
        )
    if not (space.axes or space.risk or space.change or len(space.usual)):
        raise MissingDataError("No label has enough patients on both sides to make an axis.")
    return space


def _unfitted_space(
    profiles: Profiles, outcomes: pd.DataFrame, kind: Kind, seed: int
) -> LatentSpace:
    patients = pd.factorize(profiles.rows.patient_id)[0]
    scaler = FeatureScaler.fit(profiles.features, patients, kind == "samples")
    if not scaler.names:
        raise MissingDataError("No measurement varies between enough patients to compare them.")
    names = pd.Series(scaler.names)
    missing = profiles.features[names].isna().mean().to_numpy()
    if kind == "stays":
        candidates = names.str.endswith(tuple(f":{summary}" for summary in _PANEL_SUMMARIES))
        candidates &= ~names.str.startswith(("sofa", "hour:", "ward:"))
        indicated = names.str.endswith(":now").to_numpy()
    else:
        # Which proteins go undetected depends on the batch, so their absence is no evidence.
        candidates, indicated = names.notna(), np.full(len(names), len(names) < FEWEST_PROTEINS)
    present = profiles.present
    return LatentSpace(
        kind,
        scaler,
        np.flatnonzero(candidates),
        np.flatnonzero(indicated & (missing > 0.02) & (missing < 0.98)),
        assign_folds(profiles.rows.patient_id, outcomes.died.to_numpy(), seed),
        present.loc[:, varied(present, patients)].mean(),
    )


def _with_panels(
    space: LatentSpace, profiles: Profiles, inputs: Inputs, settings: Settings, progress: Progress
) -> LatentSpace:
    hours = profiles.rows.hour.to_numpy()
    # In a stay's first hours most of its laboratory results are still to come.
    settled = np.flatnonzero(hours >= min(6, np.median(hours)))
    rows = settled[one_row_each(profiles.rows.patient_id.iloc[settled], settings.seed)]
    labels = profiles.labels.iloc[rows]
    possible = possible_contrasts(labels)
    if space.kind == "stays":
        possible = {name: possible[name] for name in STAY_AXES if name in possible}
    axes = chosen_axes(possible, settings.axes)
    wanted: list[tuple[Contrast, int | None]] = [
        (contrast, settings.panel_size) for contrast in axes
    ]
    wanted += [(possible[name], None) for name in ("sepsis", "shock") if name in possible]
    scores = inputs.scores[np.ix_(rows, space.candidates)]
    names = [space.scaler.names[column] for column in space.candidates]

    def fitted(asked: tuple[Contrast, int | None]) -> Panel:
        (contrast, size), folds = asked, inputs.folds[rows]
        sides = contrast.sides(labels)
        return fit_panel(contrast, scores, names, sides, folds, size, settings.seed)

    panels: list[Panel] = []
    progress(0, "Choosing the panels")
    for panel in in_order(fitted, wanted):
        panels.append(panel)
        progress(len(panels) / len(wanted), "Choosing the panels")
    return replace(
        space,
        possible_axes={name: contrast.title for name, contrast in possible.items()},
        axes=tuple(panels[: len(axes)]),
        classifiers=tuple(panels[len(axes) :]),
    )
