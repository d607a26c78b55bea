"""Digital families: the speed of panels, fitting and look-up, and held-out accuracy."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from core.analyses import family
from core.analyses.family.database import Peers
from core.analyses.family.evaluation import held_out_rows
from core.analyses.family.figures import break_even_point
from core.analyses.family.panels import BOOTSTRAPS
from core.analyses.family.prediction import family_rows, profiles_of
from core.analyses.family.profiles import Profiles, landmark_profiles, sample_profiles
from core.model_files import card_for, pack, unpack
from core.records import Cohort, Dataset, SampleTable
from core.simulation.proteomes import simulate_proteomes
from core.sources.options import ReadOptions
from core.sources.reading import read
from core.stats.calibration import calibration_slope
from core.stats.ranking import auroc
from core.stats.splits import patient_folds

from .harness import Measurement, data_folder, seconds

IN_HOSPITAL = family.Settings(horizon="hospital")


def measure() -> Iterator[Measurement]:
    yield from _panel_speed()
    cohort = _challenge("a")
    some = cohort.select(cohort.stays.stay_id[:400])
    small = seconds(lambda: family.fit(some, IN_HOSPITAL))
    yield Measurement("Fit families", "Python", "Challenge 2012, 400 stays", small, "s")
    _challenge_model.cache_clear()
    fit = seconds(_challenge_model)
    yield Measurement("Fit families", "Python", "Challenge 2012, 4,000 stays", fit, "s", at_most=45)
    yield from _look_up_speed(_challenge_model(), _challenge("b"))


def accuracy() -> Iterator[Measurement]:
    yield from _challenge_accuracy()
    yield from _eicu_accuracy()
    yield from _lund_accuracy()
    yield from _planted_accuracy()


@cache
def _challenge(name: str) -> Cohort:
    return read(data_folder() / "challenge-2012" / f"set-{name}.zip")


@cache
def _challenge_model() -> family.Model:
    return family.fit(_challenge("a"), IN_HOSPITAL)


def _panel_speed() -> Iterator[Measurement]:
    family.fit(simulate_proteomes(60, 100).table)  # loads the libraries
    for samples, proteins, limit in ((200, 300, None), (1091, 600, 10)):
        table = simulate_proteomes(samples, proteins).table
        taken = seconds(lambda table=table: family.fit(table), clock=time.process_time)
        peer = seconds(
            lambda table=table: _one_panel_by_scikit_learn(table), clock=time.process_time
        )
        yield Measurement(
            "Eight panels, with the rest of the fit",
            "Python",
            f"{samples:,} simulated proteomes of {proteins} proteins",
            taken,
            "CPU s",
            at_most=limit,
            beside=f"one panel's 100 bootstraps as a scikit-learn loop: {peer:.1f} CPU s",
        )


def _one_panel_by_scikit_learn(table: SampleTable) -> None:
    values = ((table.values - table.values.mean()) / table.values.std()).fillna(0).to_numpy()
    case, generator = table.labels.sepsis.to_numpy() == 1, np.random.default_rng(0)
    for _ in range(BOOTSTRAPS):
        size = min(case.sum(), (~case).sum())
        rows = np.concatenate([generator.choice(np.flatnonzero(s), size) for s in (case, ~case)])
        LogisticRegression(C=0.01).fit(values[rows], case[rows])


def _look_up_speed(model: family.Model, new: Cohort) -> Iterator[Measurement]:
    def fresh(count: int) -> Cohort:
        return new.select(new.stays.stay_id[:count])

    profile = next(profiles_of(model, fresh(1), last_only=True))
    latent = model.space.locate(profile)
    for copies, limit in ((1, None), (5, 20)):
        large = replace(model, database=(_repeated(model, copies),))
        taken = seconds(lambda large=large: family_rows(large, profile, latent), repeats=20)
        size = f"{len(large.database[0]):,} stays (set a × {copies})"
        yield Measurement(
            "Find and sum up one family", "Python", size, 1000 * taken, "ms", at_most=limit
        )
    for count in (1, 25):
        taken = seconds(lambda count=count: family.predict(large, fresh(count), True), repeats=5)
        size = f"{count} of set b against {len(large.database[0]):,} stays"
        yield Measurement(
            "From raw events to families", "Python", size, 1000 * taken, "ms", at_most=300
        )


def _repeated(model: family.Model, copies: int) -> Peers:
    peers = model.peers_at(0)
    frames = (peers.members, peers.latent, peers.values, peers.labels)
    members, *rest = (pd.concat([frame] * copies, ignore_index=True) for frame in frames)
    members["patient_id"] = members.index.astype(str)
    points = np.tile(peers.points, (copies, 1))
    return Peers.of(0, members, *rest, points, model.settings.family_size(len(members)))


def _challenge_accuracy() -> Iterator[Measurement]:
    model, data = _challenge_model(), "Challenge 2012, set a to hour 48 of set b"
    train, test = (_at_hour_48(model, _challenge(name)) for name in "ab")
    rows = held_out_rows(model, test)
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.05, max_depth=4, max_bins=63, random_state=0
    )
    boosting.fit(train.features, train.labels.hospital_death)
    rival, died = boosting.predict_proba(test.features)[:, 1], rows.died.to_numpy()
    mortality = rows.mortality.to_numpy()
    peers = f"gradient boosting {auroc(died, rival):.3f}; SOFA {auroc(died, rows.sofa):.3f}"
    yield _figure("AUROC for hospital death", data, auroc(died, mortality), 0.865, beside=peers)
    yield _figure("AUROC, against the aim", data, auroc(died, mortality), 0.88)
    without = f"without the risk axis {auroc(died, rows.mortality_without_risk):.3f}"
    yield _figure(
        "AUROC of the bare count", data, auroc(died, rows.observed_mortality), beside=without
    )
    yield _figure("calibration slope", data, calibration_slope(died, mortality), 0.85, 1.15)
    peers = f"gradient boosting {break_even_point(died, rival):.3f}"
    yield _figure(
        "min(sensitivity, precision), against the aim",
        data,
        break_even_point(died, mortality),
        0.535,
        beside=peers,
    )
    yield _likeness(rows, data)
    yield _lost_in_a_file(model, _challenge("a"), _challenge("b"), "Challenge 2012, set a to set b")


def _at_hour_48(model: family.Model, cohort: Cohort) -> Profiles:
    """The challenge took only stays that lasted 48 h, so all were still in the unit."""
    profiles = Profiles.joined(list(profiles_of(model, cohort.known_after(48), last_only=True)))
    unscored = {panel.contrast.column: np.nan for panel in model.space.axes}
    return replace(profiles, labels=cohort.stays.assign(**unscored))


def _eicu_accuracy() -> Iterator[Measurement]:
    cohort, data = read(data_folder() / "eicu-demo"), "eICU demo, half to the rest still in at 24 h"
    half = patient_folds(cohort.stays.patient_id, 2) == 0
    train, test = (cohort.select(cohort.stays.stay_id[side]) for side in (half, ~half))
    model = family.fit(train)
    rows = held_out_rows(model, landmark_profiles(test, model.space.scaler.names, [24]))
    rows = rows.dropna(subset="died")
    beside = f"SOFA {auroc(rows.died, rows.sofa):.3f}"
    yield _figure("AUROC for hospital death", data, auroc(rows.died, rows.mortality), beside=beside)
    yield _likeness(rows, data)
    yield _lost_in_a_file(model, train, test, data)


def _lund_accuracy() -> Iterator[Measurement]:
    folder, data = data_folder() / "lund-clinical", "lund-clinical, train to test"
    train, test = (
        read(folder / f"{part}-measurements.csv", ReadOptions(labels=folder / f"{part}-labels.csv"))
        for part in ("train", "test")
    )
    model = family.fit(train)
    rows = held_out_rows(model, sample_profiles(test))
    yield _figure("AUROC for death by day 30", data, auroc(rows.died, rows.mortality), 0.75)
    error, constant = (
        (rows[name] - rows.true_change).abs().mean() for name in ("sofa_change", "usual_change")
    )
    yield _figure(
        "SOFA-change error (points)", data, error, None, 0.85 * 1.62, f"a constant {constant:.2f}"
    )
    yield _lost_in_a_file(model, train, test, data)


def _lost_in_a_file(model: family.Model, train: Dataset, test: Dataset, data: str) -> Measurement:
    content = pack(family.ANALYSIS.shareable(model, card_for(data, train)))
    claimed = (family.ANALYSIS.claims(one, test)[0].rows for one in (model, unpack(content)))
    whole, cells = (auroc(rows.observed, rows.predicted) for rows in claimed)
    beside = f"{whole:.3f} with patients; {cells:.3f} with cells, in {len(content) / 1e6:.2f} MB"
    return _figure("AUROC lost in a model file", data, whole - cells, None, 0.01, beside)


def _planted_accuracy() -> Iterator[Measurement]:
    train, data = simulate_proteomes(), "1,091 simulated proteomes of 600 proteins"
    axes = family.fit(train.table).space.axes
    found = [np.isin(train.panels[p.contrast.name], p.features.index) for p in axes]
    yield _figure(
        "share of planted proteins found",
        data,
        np.mean(found),
        0.8,
        beside=f"chance {10 / 600:.3f}",
    )
    labels = train.table.labels
    shuffled = replace(
        train.table, labels=labels.sample(frac=1, random_state=0).set_axis(labels.index)
    )
    held_out = family.evaluate(shuffled).figure("death_auroc")
    assert held_out
    yield _figure("AUROC with shuffled labels", data, held_out.model.value, 0.44, 0.56)


def _likeness(rows: pd.DataFrame, data: str) -> Measurement:
    beside = (
        f"any patient {rows.gap_to_anyone.mean():.2f}; without the risk axis "
        f"{rows.gap_without_risk.mean():.2f}"
    )
    return _figure("organ SOFA gap to members (points)", data, rows.gap.mean(), beside=beside)


def _figure(
    name: str,
    data: str,
    value: float,
    at_least: float | None = None,
    at_most: float | None = None,
    beside: str = "",
) -> Measurement:
    return Measurement(
        f"Families: {name}", "Python", data, float(value), "", at_most, at_least, beside
    )
