"""What is drawn late, or kept from an earlier visit, is still whole and current."""

import re

import pytest
from playwright.sync_api import expect

from core.analyses.registry import analysis_named
from core.models import fit_task
from core.summaries import summary_of

PLOT = "#families-axes .js-plotly-plot"
SHOWN = """() => [
    [...document.querySelectorAll('main .js-plotly-plot')].map(plot => [
        plot.textContent, [...plot.querySelectorAll('.point')].map(one => one.getAttribute('d')),
        JSON.stringify(plot.data), plot._fullLayout.xaxis.range]),
    [...document.querySelectorAll('main .ag-row[row-index="0"]')].map(row => row.textContent),
]"""


@pytest.fixture
def addresses(site):
    fit_task(site.workspace, analysis_named("family"), "simulated").run()
    stays = summary_of(site.workspace, "simulated").query("hours > 30").stay_id
    return [f"/families?cohort=simulated&map=pca&stay={stay}" for stay in stays[:2]]


def go(visit, address):
    page = visit()
    page.evaluate(
        "address => { window.old = document.querySelector('h1'); atlas.go(address) }", address
    )
    page.wait_for_function("() => !old.isConnected")
    return visit()


def test_a_kept_drawing_shows_only_what_the_server_sends_now(visit, addresses):
    first, second = addresses
    page = visit(first)
    own = page.evaluate(SHOWN)
    page.locator(PLOT).evaluate("plot => plot.seen = true")
    go(visit, "/data/models")
    expect(page.locator(".js-plotly-plot")).to_have_count(0)
    assert go(visit, first).evaluate(SHOWN) == own
    assert page.locator(PLOT).evaluate("plot => plot.seen")

    for mine, other in zip(own, go(visit, f"{second}&units=si").evaluate(SHOWN), strict=True):
        assert all(one not in other for one in mine)
    assert go(visit, first).evaluate(SHOWN) == own

    page.locator(PLOT).evaluate("plot => void Plotly.relayout(plot, {'xaxis.range': [0, 0.1]})")
    page.locator("#families-members").get_by_text("Distance").dblclick()
    assert go(visit, first).evaluate(SHOWN) == own

    go(visit, f"{first}&units=si").locator("#families-members a").first.click()
    expect(page).to_have_url(re.compile(r"/patient\?.*units=si"))
    visit()


def test_printing_draws_what_lies_below_the_window(visit, page, addresses):
    page.set_viewport_size({"width": 1600, "height": 500})
    visit(addresses[0])
    drawn = page.evaluate(
        """async () => {
            const place = document.getElementById('families-spread');
            const figure = {data: [{y: [1, 2], name: 'new'}], layout: {}};
            ReactDOM.flushSync(() => dash_clientside.set_props(place.id, {figure}));
            const waited = place.matches('.undrawn');
            dispatchEvent(new Event('beforeprint'));
            return [waited, place.matches('.undrawn'), place.firstChild.data[0].name];
        }"""
    )
    assert drawn == [True, False, "new"]
