"""With a toy model, whose risk of death follows from age, so that the truth is known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from core.analyses.claims import Claims
from core.analyses.evidence import Training
from core.analyses.interface import Analysis
from core.analyses.settings import BaseSettings
from core.errors import MissingDataError
from core.export import jsonable
from core.features.batches import Limit
from core.model_files import card_for
from core.records import Cohort, SampleTable
from core.stats.logistic import logit, sigmoid
from core.stats.verdict import Verdict
from core.validation import Origin, external, folds, recalibrate, validate
from core.validation.overlap import unseen


def unit(size, seed, shift=0.0, prefix=""):
    random = np.random.default_rng(seed)
    age = random.uniform(20, 90, size)
    died = random.random(size) < sigmoid((age - 75) / 12 + shift)
    stays = pd.DataFrame(
        {
            "stay_id": [f"{prefix}{n}" for n in range(size)],
            "admitted": pd.Timestamp("2024-01-01"),
            "ended": pd.Timestamp("2024-01-01 02:00"),
            "age": age,
            "sex": random.choice(["female", "male"], size),
            "site": np.where(np.arange(size) < 12, "small", "large"),
            "outcome": np.where(died, "died", "discharged"),
            "recorded_sofa": (age + random.normal(0, 40, size)) // 10,
        }
    )
    events = stays[["stay_id"]].assign(variable="heart_rate", time=stays.admitted, value=80.0)
    return Cohort.of(stays, events)


@dataclass(frozen=True)
class Toy:
    training: Training
    shift: float = 0.0
    settings = BaseSettings()

    def risk(self, stays):
        return sigmoid((stays.age - 75) / 12 + self.shift)


def claims(model, data):
    stays = data.stays
    rows = stays[["stay_id", "patient_id"]].assign(
        observed=stays.outcome == "died", predicted=model.risk(stays), baseline=stays.recorded_sofa
    )
    return [Claims("death", "Death", "risk", "SOFA", rows)]


def shifted(model, data):
    seen, due = (data.stays.outcome == "died").mean(), model.risk(data.stays).mean()
    return replace(model, shift=model.shift + 1.4 * (logit(seen) - logit(due)))


HOME = unit(300, 0)
MODEL = Toy(Training.on(HOME, "Everyone."))


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    unused = dict.fromkeys(("lacks", "fit", "predict", "evaluate", "shareable"), lambda one: one)
    analysis = Analysis(
        "toy",
        "The toy",
        settings=BaseSettings,
        model=Toy,
        limit=lambda _: Limit(10_000),
        inputs=lambda _: ("heart_rate", "lactate"),
        claims=claims,
        recalibrate=shifted,
        **unused,
    )
    for module in (external, folds):
        monkeypatch.setattr(module, "analysis_of", lambda _: analysis)
    return analysis


def test_a_sicker_unit_shows_in_the_figures_and_recalibrating_mends_it():
    sicker = unit(500, 1, shift=1.2, prefix="s")
    origin = Origin.of(MODEL.training, HOME)
    found = recalibrate(MODEL, sicker, "South", origin=origin)
    before, died, risk = found.before, sicker.stays.outcome == "died", MODEL.risk(sicker.stays)

    figures = {one.key: one for one in before.figures if one.group == "all"}
    assert figures["death_auroc"].model.value == pytest.approx(roc_auc_score(died, risk))
    assert figures["death_brier"].model.value == pytest.approx(brier_score_loss(died, risk))
    ratio = figures["death_observed_over_expected"]
    assert ratio.model.value == pytest.approx(died.sum() / risk.sum())
    assert ratio.baseline.value == pytest.approx(1, abs=0.02)
    assert before.standing is Verdict.BETTER
    assert "risks are too low" in before.verdict
    assert before.details.missing_inputs == ("lactate",)
    assert before.details.case_mix.set_index("key").difference["died_icu"] > 0.2
    groups = {one.group for one in before.figures}
    assert {"sex: female", "site: large"} <= groups
    assert "site: small" not in groups
    assert "s499" not in str(jsonable(before))

    after = found.after.figure("death_observed_over_expected").model
    assert after.low < 1 < after.high
    assert "better than the original" in found.verdict
    assert found.model.training.card.recalibrated_on == ("South",)
    with pytest.raises(MissingDataError, match="Nobody is left"):
        validate(found.model, sicker)


def test_recalibration_is_judged_on_patients_that_it_did_not_see(toy, monkeypatch):
    other, tested = unit(100, 2, prefix="o"), []

    def remembering(model, data):
        return replace(model, shift=frozenset(data.stays.stay_id))

    def knows(model, data):
        (found,) = claims(MODEL, data)
        tested.append(model.shift)
        known = found.rows.stay_id.isin(model.shift or ())
        return [
            replace(found, rows=found.rows.assign(predicted=found.rows.predicted.mask(known, 0)))
        ]

    monkeypatch.setattr(toy, "_recalibrate", remembering)
    monkeypatch.setattr(toy, "_claims", knows)
    found = recalibrate(MODEL, other, "other", origin=Origin.of(MODEL.training, HOME))
    assert [len(seen) for seen in tested[1:]] == [80] * 5
    assert found.after.figures == found.before.figures


def test_too_few_events_give_no_figure_and_no_recalibration():
    few = unit(40, 3, shift=-1.5, prefix="f")
    found = validate(MODEL, few)
    assert (found.figures, found.standing) == ((), None)
    assert "too few to judge" in found.verdict
    with pytest.raises(MissingDataError, match="too few"):
        recalibrate(MODEL, few, "few", origin=Origin.of(MODEL.training, HOME))


def test_own_patients_are_left_out_but_not_those_who_share_an_id_by_chance():
    origin, strangers = Origin.of(MODEL.training, HOME), unit(400, 4)
    assert len(unseen(MODEL.training, strangers, origin)[0]) == 400
    grown = Cohort.joined([HOME.select(HOME.stays.stay_id[:50]), unit(30, 5, prefix="new")])
    left, note = unseen(MODEL.training, Cohort.of(grown.stays, grown.events), origin)
    assert (len(left), "50 patients" in note) == (30, True)

    left, note = unseen(MODEL.training, strangers, Origin())
    assert (len(left), "by chance" in note) == (100, True)


def test_samples_that_are_numbered_alike_are_told_apart_by_their_labels():
    ids = pd.Index([f"S{n}" for n in range(30)], name="sample_id")
    ours, theirs = (
        SampleTable(pd.DataFrame({name: 1.0}, ids), pd.DataFrame({"sofa_renal": points}, ids))
        for name, points in (("CRP", np.arange(30) % 5), ("IL6", np.arange(30) % 4))
    )
    training = Training(30, 30, "All.", False, frozenset(ids))
    assert len(unseen(training, theirs, Origin.of(training, ours))[0]) == 30


def test_a_file_knows_a_filtered_copy_of_its_cohort_only_while_that_is_at_hand(toy):
    sent = toy.shareable(MODEL, card_for("home", HOME)).training
    copy = HOME.select(HOME.stays.stay_id[:100])
    assert "cannot be known" in unseen(sent, copy, Origin())[1]
    with pytest.raises(MissingDataError, match="Nobody is left"):
        unseen(sent, copy, Origin.of(sent, HOME))


def test_beating_a_baseline_that_points_the_wrong_way_is_not_called_better():
    other = unit(400, 6, prefix="o")
    died = other.stays.outcome == "died"
    stays = other.stays.assign(age=110 - other.stays.age, recorded_sofa=1.0 * ~died)
    found = validate(MODEL, replace(other, stays=stays))
    assert found.details.claims[0].gain.low > 0
    assert found.standing is Verdict.WORSE
    assert "worse than chance" in found.verdict
