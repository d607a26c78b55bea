import re

import pytest
from playwright.sync_api import expect

from components.family.words import outcome_sentence
from core.analyses import family
from core.importing import delete_cohort
from core.models import evaluation_task, fit_task
from core.report import ImportReport
from core.simulation.proteomes import simulate_proteomes

OUTCOME = re.compile(r"risk of death by day 30: <?\d+% .+ \d+ of the \d+ patients most alike died")


@pytest.fixture(scope="module")
def proteomes(site):
    sizes = {"proteomes": 240, "few proteomes": 50}
    for seed, (name, size) in enumerate(sizes.items()):
        table = simulate_proteomes(size, 100, seed).table
        site.workspace.cohorts.save(name, [table], ImportReport())
    yield "proteomes"
    for name in sizes:
        delete_cohort(site.workspace, name)


def click_point(page, graph, number):
    point = page.locator(f"#{graph} .scatterlayer .trace").first.locator(".point").nth(number)
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator(f"#{graph} .hovertext")).to_be_visible()
    page.mouse.down()
    page.mouse.up()


def test_a_click_lights_up_a_family_and_the_link_reopens_it(site, cohort_name, visit, violations):
    model = fit_task(site.workspace, family.ANALYSIS, cohort_name).run()
    page = visit(f"/families?cohort={cohort_name}")
    answer = page.locator("#families-answer")
    expect(answer).to_contain_text(OUTCOME)
    first = answer.locator("a").inner_text()
    click_point(page, "families-map", 3)
    expect(answer.locator("a")).not_to_have_text(first)
    stay = site.workspace.cohorts.load_stay(cohort_name, answer.locator("a").inner_text())
    row = family.predict(model, stay).iloc[24]
    expect(answer).to_contain_text(f"at hour 24: {outcome_sentence(row)}")
    lit = page.locator("#families-map .scatterlayer .trace").nth(1).locator(".point")
    expect(lit).to_have_count(int(row.family_size))
    told = answer.inner_text()
    assert violations() == []
    expect(visit(page.url).locator("#families-answer")).to_have_text(told)
    page.locator("#families-member-list a").first.click()
    expect(page).to_have_url(re.compile("/patient.*hour=24"))


def test_every_tab_opens_with_its_answer(site, proteomes, visit, violations):
    fit_task(site.workspace, family.ANALYSIS, proteomes).run()
    evaluation_task(site.workspace, family.ANALYSIS, proteomes).run()
    page = visit(f"/families?cohort={proteomes}")
    answers = {
        "Subphenotypes": "fall into 5 subphenotypes",
        "Panels": "held-out AUROC",
        "Calibration": "ranking deaths by day 30",
        "Early and late deaths": "first week",
    }
    for tab, answer in answers.items():
        page.get_by_role("radio", name=tab).click()
        expect(page.locator(".answer:visible")).to_contain_text(answer)
        visit()
        assert violations() == []
    click_point(page, "families-timing", 0)
    expect(page.locator("#families-answer")).to_be_visible()


def test_the_switch_names_what_is_drawn_and_new_samples_are_placed(site, proteomes, visit):
    fit_task(site.workspace, family.ANALYSIS, "few proteomes").run()
    page = visit(f"/families?cohort=few proteomes&from={proteomes}")
    pca, umap = (page.get_by_role("radio", name=name) for name in ("PCA", "UMAP"))
    drawn, cancel = page.locator("#families-map .xtitle"), page.locator("#families-umap-cancel")
    expect(drawn).to_contain_text("Principal component 1")
    expect(pca).to_be_checked()
    umap.click()
    expect(cancel).to_be_visible()
    expect(page.locator("#families-map")).to_be_hidden()
    pca.click()
    page.locator("#families-colour").click()
    page.get_by_role("option", name="Subphenotype").click()
    expect(page.locator("#families-map .legend")).to_contain_text("1: ")
    expect(drawn).to_contain_text("Principal component 1")
    umap.click()
    expect(drawn).to_contain_text("UMAP 1", timeout=120_000)
    expect(umap).to_be_checked()
    expect(page.locator("#families-map-note")).to_contain_text("and 240 new ones")
    expect(cancel).to_be_hidden()


@pytest.mark.parametrize(
    ("query", "refusal"),
    [("stay=nobody", "no sample 'nobody'"), ("from=simulated", "no cohort of samples named")],
)
def test_an_unknown_sample_or_source_is_refused(site, proteomes, visit, query, refusal):
    fit_task(site.workspace, family.ANALYSIS, proteomes).run()
    page = visit(f"/families?cohort={proteomes}&{query}")
    expect(page.get_by_role("alert").filter(has_text=refusal)).to_be_visible()
