"""Hours counted from sepsis onset or a study's own time, with every patient's values unchanged."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.concepts.own import Own, OwnFact
from core.errors import AtlasError
from core.records import TIME, Cohort
from core.report import ImportReport
from core.scores.anchoring import anchor_named, anchored, anchored_batches
from core.scores.antibiotics import antibiotic_days
from core.scores.checks import checks
from core.scores.definitions import DEFINITIONS
from core.scores.hourly import as_known, final
from core.scores.recent import begun_supports, new_critical
from core.scores.sepsis3 import sepsis_flags, sepsis_onsets
from core.scores.sofa import sofa, sofa_inputs
from core.scores.table import score_table
from core.scores.treatment import fluid_balance, norepinephrine_equivalent, vasopressor_trend
from core.store.workspace import Workspace
from core.summaries import save_scored
from tests.charts import at, chart, random_cohort


def randomised(cohort, hours):
    """With the fact `randomisation`, that many hours after each admission."""
    after = pd.to_timedelta(np.broadcast_to(np.array(hours, float), len(cohort)), "h")
    stays = cohort.stays.assign(randomisation=(cohort.stays.admitted + after).astype(TIME))
    fact = OwnFact("randomisation", "Randomisation", kind="time")
    return replace(cohort, stays=stays, own=Own.of(fact))


def by_clock(cohort):
    hourly = as_known(cohort)
    frames = (
        sofa,
        sofa_inputs,
        sepsis_flags,
        antibiotic_days,
        new_critical,
        begun_supports,
        checks,
    )
    arrays = (fluid_balance, norepinephrine_equivalent, vasopressor_trend)
    parts = [one(hourly) for one in frames] + [pd.Series(one(hourly)) for one in arrays]
    parts += [score_table(cohort).drop(columns="hour")]
    return pd.concat(parts, axis=1).set_index([hourly.rows.stay_id, hourly.clock])


def assert_unchanged(cohort, moved):
    before, after = by_clock(cohort.select(moved.stays.stay_id)), by_clock(moved)
    shared = after.index.intersection(before.index)
    assert len(shared) > len(after) / 2
    pd.testing.assert_frame_equal(after.loc[shared], before.loc[shared])


@pytest.mark.parametrize("anchor", ["sepsis onset", "randomisation"])
def test_every_hour_of_mimic_is_scored_as_before(real_cohort, anchor):
    cohort = real_cohort("mimic-iv-demo")
    cohort = randomised(cohort, np.random.default_rng(0).uniform(-6, 48, len(cohort)))
    moved = anchored(cohort, anchor)
    assert len(moved) >= 60
    assert_unchanged(cohort, moved)
    before, after = (score_table(one, "mimic-code") for one in (cohort, moved))
    both = after.merge(before, on=["stay_id", "time"])
    assert both.sofa_x.equals(both.sofa_y) and both.sepsis3_x.equals(both.sepsis3_y)
    onsets = [sepsis_onsets(final(one)).set_index("stay_id").onset for one in (moved, cohort)]
    assert onsets[0].equals(onsets[1][onsets[1].index.isin(moved.stays.stay_id)])


def test_untidy_records_are_scored_as_before():
    cohort = randomised(random_cohort(3, stays=6), [-3.5, 0, 0.2, 9, 26.7, 40])
    assert_unchanged(cohort, anchored(cohort, "randomisation"))


def septic():
    notes = "2 platelets 40", "10.5 blood_culture negative", "14 antibiotic meropenem"
    return chart(*notes, "30 platelets 200", ended=at(48), outcome="died")


def test_onset_is_hour_zero_though_it_is_known_only_later():
    cohort = anchored(septic(), "Sepsis onset")
    assert cohort.starts[0] == at(10.5) and cohort.stays.admitted[0] == at(0)
    assert score_table(cohort).loc[0, ["time", "sofa", "sepsis3"]].tolist() == [at(11), 3, 1]
    assert sepsis_flags(as_known(cohort)).sepsis3[:4].tolist() == [False, False, False, True]
    assert cohort.known_after(3).variables == {"platelets", "blood_culture"}


@pytest.mark.parametrize("key", DEFINITIONS)
def test_each_definition_of_sepsis_has_an_onset_to_count_from(key):
    assert anchor_named(key, Own()).endswith("onset")


def test_the_source_s_own_label_can_be_the_onset():
    cohort = anchored(chart("7 recorded_sepsis yes", "20 map 70"), "recorded sepsis onset")
    assert cohort.starts.tolist() == [at(7)]


def test_an_onset_before_the_anchor_has_a_negative_hour():
    cohort = anchored(randomised(septic(), 20), "randomisation")
    assert sepsis_onsets(final(cohort)).hour.tolist() == [-9]


def test_a_randomisation_before_admission_is_still_hour_zero():
    cohort = anchored(randomised(chart("-4 platelets 40", "2 platelets 10"), -3), "randomisation")
    scores = score_table(cohort)
    assert scores.time[0] == at(-3) and scores.sofa.tolist() == [3, 3, 3, 3, 3, 4]
    assert score_table(cohort.known_after(1)).hour.tolist() == [0, 1]


def test_a_stay_with_no_usable_time_is_left_out_for_one_reason():
    stays = [chart("1 map 70", stay=name, ended=at(48)) for name in "ABCDE"]
    cohort = randomised(Cohort.joined(stays), [np.nan, -24.1, -24, 48, 48.1])
    notes = []
    (kept,) = anchored_batches([cohort.select(["A"]), cohort], "randomisation", notes.append)
    assert kept.stays.stay_id.tolist() == ["C", "D"]
    assert notes[0].endswith(
        "2 stays with no time for randomisation, 1 stay with randomisation over 24 h before "
        "admission and 1 stay with randomisation after the stay or its record ends."
    )
    assert len(anchored(cohort, "sepsis onset")) == 0


def test_an_unknown_time_is_refused_with_those_that_there_are():
    with pytest.raises(AtlasError, match="admission, randomisation, sepsis onset, "):
        anchor_named("intubation", randomised(septic(), 1).own)


def test_the_anchor_survives_the_store_and_can_be_changed_again(tmp_path):
    workspace, plain = Workspace(tmp_path / "home"), randomised(septic(), 20)
    saved = save_scored(workspace, "one", [anchored(plain, "randomisation")], ImportReport())
    stored = workspace.cohorts.load_stay("one", "A")
    assert (saved.anchor, stored.anchor, stored.starts[0]) == (*["randomisation"] * 2, at(20))
    assert anchored(stored, "sepsis onset").starts[0] == at(10.5)
    pd.testing.assert_frame_equal(anchored(stored, "admission").stays, plain.stays)


@pytest.mark.parametrize(
    ("name", "label", "phrase"),
    [
        ("randomised", "Randomised", "randomisation"),
        ("sepsis_onset", "Sepsis onset", "the study's sepsis onset"),
    ],
)
def test_an_own_time_reads_as_a_noun_and_never_replaces_the_onset(name, label, phrase):
    cohort = randomised(septic(), 20)
    stays = cohort.stays.rename(columns={"randomisation": name})
    cohort = replace(cohort, stays=stays, own=Own.of(OwnFact(name, label, kind="time")))
    assert anchored(cohort, name).anchor == phrase
    assert anchored(cohort, phrase).starts[0] == stays[name][0]
    onset = anchored(septic(), "sepsis onset").starts[0]
    assert anchored(cohort, "sepsis3").starts[0] == onset != stays[name][0]
