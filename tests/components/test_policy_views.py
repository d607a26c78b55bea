from dataclasses import replace

import numpy as np
import pytest

from components.policy.diagram import EVERY_STATE, LIKELIEST, state_diagram
from components.policy.patient import forecast_view, similar_figure, stay_figure
from components.policy.ranking import diagram_sides, map_rows, ranking_rows
from components.policy.words import belief_sentence, choice_sentence
from core.analyses import policy
from core.analyses.policy import track_stay
from core.analyses.policy.regimens import Regimens
from core.analyses.policy.scenario import Scenario
from core.analyses.policy.states import DEATH, SEPSIS, STATES
from core.simulation import simulate
from tests.charts import chart
from tests.downloads import table_of

pytestmark = pytest.mark.xdist_group("model-views")

SEPTIC = np.eye(10)[SEPSIS]


@pytest.fixture(scope="module")
def cohort():
    return simulate(300, 0).cohort


@pytest.fixture(scope="module")
def model(cohort):
    return policy.fit(cohort, policy.Settings(forecast_hours=()))


def trace(model, name, source=LIKELIEST):
    drawn = state_diagram(model, SEPTIC, Scenario(), Scenario(), [(1, "Left")], source)
    return next(found for found in drawn["data"] if found["name"] == name)


def test_an_arrow_gives_its_probability_and_its_patients(model):
    dynamics = model.dynamics
    fatal = trace(model, "probabilities")["hovertext"][-1]
    assert f"Sepsis → Death: <b>{dynamics.transition[1, SEPSIS, DEATH]:.1%}</b>" in fatal
    counts = model.overview.arrow_patients[1, SEPSIS, DEATH], model.overview.patients[1, SEPSIS]
    assert "{} of the {} patients".format(*counts) in fatal
    everywhere = trace(model, "probabilities", EVERY_STATE)["hovertext"]
    assert len({text.split(" → ")[0] for text in everywhere}) == 8


def test_the_diagrams_table_holds_its_states_and_arrows_in_words(model):
    dynamics = model.dynamics
    drawn = state_diagram(model, SEPTIC, Scenario(), Scenario(), [(1, "Left")], LIKELIEST)
    numbers = table_of(drawn)
    assert numbers.State.unique().tolist() == list(STATES)
    fatal = numbers[numbers["Next state"] == "Death"].squeeze().tolist()
    assert fatal == [
        *("Sepsis", 100, -40_000, dynamics.framing.regimens.drugs[0], "Death"),
        pytest.approx(100 * dynamics.transition[1, SEPSIS, DEATH]),
        *(model.overview.arrow_patients[1, SEPSIS, DEATH], model.overview.patients[1, SEPSIS]),
    ]


def test_a_stays_tables_hold_words_and_units(model):
    stay = chart("0 temperature 39.6", "0 wbc 15", "1 antibiotic meropenem", "2 map 55", stay="A")
    track = track_stay(model, stay)
    last = table_of(stay_figure(track, 2, si=True)).iloc[-1]
    assert (last.Stay, last["Hours since admission"], last["On meropenem"]) == ("A", 2, "yes")
    assert last.filter(like="×10⁹/L").tolist() == [15]
    assert last.filter(like="Belief in").sum() == pytest.approx(100, abs=0.5)
    similar = table_of(similar_figure(track, track.similar(2), 2))
    assert (similar.Stay[0], similar.Stay.nunique()) == ("A", 13)
    assert set(similar.State) <= set(STATES)
    assert set(similar["Then given"].dropna()) <= set(model.dynamics.framing.regimens.names)


def test_a_drugs_name_stays_text(model):
    regimens = Regimens(("<b>x</b>", *model.dynamics.framing.regimens.drugs[1:]))
    odd = replace(model.dynamics, framing=replace(model.dynamics.framing, regimens=regimens))
    odd = replace(model, dynamics=odd)
    assert "on &lt;b&gt;x&lt;/b&gt;" in trace(odd, "probabilities")["hovertext"][0]


def test_what_a_cost_changed_is_marked(model):
    before = model.policy
    best = before.by_state.action[SEPSIS].split(" + ")
    dear = model.solved(Scenario(costs=[[drug, 200_000] for drug in best]))
    ranked = dear.ranked_beside(before, SEPTIC, suspected=True)
    shown = ranking_rows(ranked, 5)
    assert shown["rank"][0].startswith("1 ▲")
    assert shown.set_index("action")["rank"]["none"] == "–"
    assert map_rows(dear, before).set_index("state").was["Sepsis"] == " + ".join(best)
    assert not map_rows(before, before).changed.any()
    assert [a for a, _ in diagram_sides(ranked, "auto", "auto")] == ranked.action[:2].tolist()
    assert [a for a, _ in diagram_sides(ranked, "none", "off")] == [0]


def test_untreated_shock_is_given_no_low_belief_and_no_first_action(model):
    stay = chart("0 temperature 39.6", "0 heart_rate 130", "0 map 55", "0 norepinephrine 0.3")
    track = track_stay(model, stay)
    assert belief_sentence(track, 0).endswith("on record, it cannot judge infection.")
    said = str(choice_sentence(model.policy, track.beliefs[0], False, track.unwell[0]))
    assert "cannot rank" in said
    assert "none" not in said.lower()


def test_no_state_is_called_healthy():
    assert "health" not in str(STATES).lower()


def test_tied_actions_share_a_rank_and_the_map_names_none_of_them(model):
    flat = model.solved(Scenario(rewards=[0] * 10))
    shown = ranking_rows(flat.ranked_beside(flat, SEPTIC, suspected=True), 5)
    assert set(shown["rank"]) == {"=1", "–"}
    assert map_rows(flat, flat).set_index("state").action["Sepsis"] == "a tie"


def test_a_critical_value_stands_above_a_forecast_that_was_made_before_it(cohort):
    model = policy.fit(cohort, policy.Settings(forecast_hours=(12,)))
    track = track_stay(model, chart("1 map 80", "13 map 80", "20 map 40"))
    assert forecast_view(track, 14, None, False)[0] is None
    assert "Critical: MAP 40" in str(forecast_view(track, 20, None, False)[0])
