from dataclasses import replace

import orjson
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from components.family import headline, likeness, outcomes
from components.family.mortality_map import map_figure
from components.family.panels import panel_view
from components.family.patient_panel import panel
from components.family.subphenotypes import subphenotype_view
from components.family.survival import family_survival
from components.family.variable import spread_view, trajectory_figure
from components.family.words import change_sentence, outcome_sentence, shown_as
from components.patient.story import panel_of
from components.patient.subject import Subject
from core.analyses import family
from core.analyses.evidence import Training
from core.analyses.family import find_family, one_sample
from core.bedside.record import Present
from core.records import SampleTable
from core.scores.critical import Limit
from core.simulation import simulate
from core.simulation.proteomes import simulate_proteomes
from core.stats.embedding import fit_pca
from tests.charts import chart
from tests.components.patient.sights import look_at
from tests.core.analyses.livemap.conftest import WELL
from tests.downloads import table_of

pytestmark = pytest.mark.xdist_group("model-views")


@pytest.fixture(scope="module")
def fitted():
    cohort = simulate(120, 0).cohort
    return family.fit(cohort), cohort.select(cohort.stays.stay_id[cohort.stays.stay_days > 2][:1])


def test_the_outcome_leads_with_the_estimate_unless_that_would_mislead():
    row = {"deaths": 5, "family_size": 27, "mortality": 0.15, "mortality_low": 0.082}
    row |= {"mortality_high": 0.367, "horizon": "hospital"}
    row |= {"doubted": False, "beyond_database": False}
    assert outcome_sentence(row) == (
        "Estimated risk of death in hospital: 15% (8–37%). 5 of the 27 patients most alike died."
    )
    assert ": 15% or more." in outcome_sentence(row | {"beyond_database": True})
    assert "%" not in outcome_sentence(row | {"doubted": True})


def test_a_model_found_worse_than_its_baseline_is_not_headlined(fitted):
    found = find_family(*fitted, 30)
    assert "Estimated risk" in str(headline.answer(found, "unit"))
    answer = str(headline.answer(found, "unit", "It is worse than SOFA."))
    assert "Estimated risk" not in answer
    assert "It is worse than SOFA." in answer


def test_a_hardly_measured_patient_is_cautioned_and_put_in_no_subphenotype(fitted):
    model, stay = fitted
    vitals = stay.events[stay.events.variable.isin(["map", "heart_rate"])].reset_index(drop=True)
    thin = replace(stay, events=vitals)
    assert "Little was measured: only 1 of 6 organs." in panel(model, thin, 30).summary
    whole, bare = (str(headline.outcome_stats(find_family(model, s, 30))) for s in (stay, thin))
    assert ("subphenotype" in whole, "subphenotype" in bare) == (True, False)


def test_deaths_are_counted_apart_from_the_sofa_change():
    row = {"sofa_change": -1.5, "sofa_change_n": 24, "deaths_within_a_day": 2}
    row = pd.Series({**row, "sofa_change_from_hour": 6, "compared_at_hour": 6}, dtype=object)
    assert change_sentence(row, stays=True).endswith("was −1.5 (n = 24; 2 died first).")


def test_the_patient_panel_agrees_with_predict(fitted):
    model, stay = fitted
    rows, shown = family.predict(model, stay), panel(model, stay, 30)
    assert shown.summary.startswith(f"Estimated risk of death by day 30: {rows.mortality[30]:.0%}")
    high = 100 * rows.mortality_high.mask(rows.doubted).to_numpy()
    assert shown.tracks[0].lines[0].high == pytest.approx(high, nan_ok=True)


def test_variables_follow_the_unit_switch_and_the_course_stops_at_the_hour(fitted):
    found = find_family(*fitted, 30)
    plain, si = (trajectory_figure(found, "value/creatinine:now", si) for si in (False, True))
    assert si["layout"]["yaxis"]["title"]["text"] == "Creatinine (µmol/L)"
    assert len(si["data"][-1]["y"]) == 31
    assert si["data"][-1]["y"][-1] == pytest.approx(88.4 * plain["data"][-1]["y"][-1], rel=1e-3)
    for variable in found.model.variables():
        assert f"of {len(found.places)} members" in spread_view(found, variable, False)[1]


@pytest.mark.parametrize("kept", [["<b>x"], ["survival_days", "followed_days"], ["hospital_death"]])
def test_every_view_draws_with_few_labels_and_keeps_names_as_text(kept):
    table = simulate_proteomes(120, 100).table
    labels = table.labels.assign(
        **{"<b>x": table.labels.sepsis}, hospital_death=table.labels.sepsis
    )
    marked = SampleTable(table.values.add_prefix("<b>"), labels[kept])
    marked = replace(
        marked,
        values=marked.values.rename("<b>{}".format),
        labels=marked.labels.rename("<b>{}".format),
    )
    model = family.fit(marked)
    found = find_family(model, one_sample(marked, "<b>S00001"))
    drawn = family.map_database(model)
    views = [
        map_figure(
            found,
            drawn,
            family.map_newcomers(model, marked, 0),
            fit_pca(found.peers.points),
            "subphenotype",
        ),
        likeness.axes_figure(found),
        likeness.members_table(found, "cohort"),
        likeness.traits_table(found, False),
        headline.outcome_stats(found),
        spread_view(found, f"value/{model.space.scaler.names[0]}", False),
        subphenotype_view(model, None, False),
        panel_view(model, None),
        outcomes.timing_outcomes(model, drawn.rows),
    ]
    figures = list(figures_in(orjson.loads(to_json_plotly(views))))
    assert len(figures) >= 4
    for shown in figures:
        assert not shown["data"] or len(table_of(shown).columns) > 1
        drawn_parts = [{**trace, "customdata": None} for trace in shown["data"]], shown["layout"]
        assert "<b>" not in str(drawn_parts).lower()


def test_downloads_hold_the_labelled_numbers_on_screen(fitted):
    model, found = fitted[0], find_family(*fitted, 30)
    drawn = family.map_database(model)
    shown = table_of(map_figure(found, drawn, None, fit_pca(drawn.points), "subphenotype"))
    lit, dots = (shown[shown["Drawn as"] == role] for role in ("Family", "Database"))
    assert lit.Stay.tolist() == found.members().id.tolist()
    assert set(dots.Subphenotype) == set(model.subphenotypes.names.values())
    assert dots["Family mortality by day 30 (%)"].tolist() == pytest.approx(
        list(100 * drawn.rows.mortality)
    )
    alive = table_of(family_survival(found)).query("Group == 'Family'")["Alive (%)"].iloc[-1]
    assert alive == pytest.approx(100 - 100 * found.summary.observed_mortality)
    creatinine = 88.4 * found.own_values("value/creatinine:now")[30]
    course = table_of(trajectory_figure(found, "value/creatinine:now", True))
    spread = table_of(spread_view(found, "value/creatinine:now", True)[0])
    for numbers in (course, spread):
        own = numbers[numbers.Series == "This patient"]["Creatinine (µmol/L)"].iloc[-1]
        assert own == pytest.approx(creatinine, rel=1e-3)


def figures_in(tree):
    if isinstance(tree, dict) and "layout" in tree:
        yield tree
    elif isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from figures_in(branch)


def test_no_low_risk_is_shown_at_a_critical_value_or_on_life_support(fitted):
    model = fitted[0]
    well = [f"12 {name} {value}" for name, value in WELL.items()]
    calm, critical, supported = (
        chart(*well, more)
        for more in ("12 potassium 4", "12 potassium 9", "12 ventilation invasive")
    )
    assert panel(model, calm, 12).summary.endswith("most alike died.")
    assert "%" not in panel(model, supported, 12).summary
    assert "%" not in panel(model, calm, 12, limits=(Limit("potassium", 4.5, 6),)).summary
    shown = panel(model, critical, 12)
    assert "%" not in shown.summary
    assert "A value is critical" in shown.summary
    assert pd.isna(shown.tracks[0].lines[0].values[12])
    groups = replace(model.subphenotypes, centres=model.subphenotypes.centres[:1])
    model = replace(model, subphenotypes=groups)
    stats = [headline.outcome_stats(find_family(model, s, 12)) for s in (calm, critical, supported)]
    assert ["subphenotype" in str(one) for one in stats] == [True, False, False]


@pytest.mark.parametrize(
    ("model", "patient", "said"),
    [(True, False, "is real"), (False, True, "is simulated"), (True, True, "None")],
)
def test_a_patient_of_another_origin_than_the_model_is_said_to_be(model, patient, said):
    assert said in str(headline.mixed_origin(Training(9, 9, "", model), patient))


def test_old_data_give_no_risk_of_death(fitted):
    model, stay = fitted
    old = look_at(Subject(stay, {}, {}, present=Present(lag=7)), 10_000).bedside
    assert "not known without recent data" in panel_of("family", model, stay, old).summary


def test_the_pf_ratio_follows_the_units(fitted):
    title, factor = shown_as(fitted[0], "pf_ratio:now", si=True)
    assert title.endswith("(kPa)") and round(300 * factor) == 40
