"""The first screen and the printed sheets, measured as they are drawn."""

import math
import re
from io import BytesIO
from unicodedata import normalize

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from core.access.audit import trail
from core.report import ImportReport
from tests.charts import chart

PAPERS = ("A4", "Letter")
CRITICAL = ("MAP 45 mmHg", "lactate 9.0 mmol/L", "pH 7.05", "potassium 7.0 mmol/L")
CROWDED = "/patient?cohort=crowded&stay=A&hour=60"


@pytest.fixture(scope="module")
def crowded(site):
    """More than any sheet or screen can hold."""
    stay = chart(
        *("60 map 45", "50 lactate 9", "60 ph 7.05", "60 potassium 7", "60 sodium 140"),
        *("40 norepinephrine 0.5 end=60", "40 ventilation invasive", "40 dialysis yes"),
        *("30 blood_culture Klebsiella", "20 antibiotic vancomycin end=60"),
        *(f"{n} other_culture Serratia detail=drain_number_{n}_on_the_left" for n in range(45)),
    )
    site.workspace.cohorts.save("crowded", [stay], ImportReport())


def printed(page, paper):
    """The text of each sheet, and the smallest type in points."""
    sizes = []

    def measure(text, placed, written, _font, size):
        if text.strip():
            sizes.append(size * math.hypot(*placed[:2]) * math.hypot(*written[:2]))

    sheets = PdfReader(BytesIO(page.pdf(format=paper))).pages
    texts = [normalize("NFKC", one.extract_text(visitor_text=measure)) for one in sheets]
    return [" ".join(text.split()) for text in texts], min(sizes)


def lowest_line(page):
    return page.locator("#patient-brief .round-lists").evaluate(
        "lists => lists.getBoundingClientRect().bottom + scrollY"
    )


def test_a_crowded_stay_fits_one_screen_and_one_sheet_and_keeps_what_is_grave(visit, page, crowded):
    page.set_viewport_size({"width": 1366, "height": 768})
    visit(CROWDED)
    assert lowest_line(page) <= 768
    expect(page.get_by_text("Blood culture not covered.")).to_be_in_viewport(ratio=1)
    page.locator(".left-off:visible").last.click()
    assert lowest_line(page) > 768
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    for paper in PAPERS:
        (sheet,), smallest = printed(page, paper)
        assert 9 <= smallest < 11
        for words in (*CRITICAL, "Blood culture not covered.", "Lactate not repeated."):
            assert words in sheet
        assert re.search(r"\d+ more left off", sheet)


def test_the_most_complicated_real_stay_fits(visit, page, mimic):
    page.set_viewport_size({"width": 1366, "height": 768})
    visit(f"/patient?cohort={mimic}&stay=34100191&hour=28")
    assert lowest_line(page) <= 768
    for paper in PAPERS:
        (sheet,), smallest = printed(page, paper)
        assert smallest >= 9 and "Critical: lactate 4.8 mmol/L" in sheet


def test_a_ward_prints_a_sheet_a_bed_in_order_and_is_audited(page, site):
    page.goto("/handovers?ward=simulated", timeout=120_000)
    titles = page.locator(".sheet h1").all_inner_texts()
    beds = [int(title.split()[1]) for title in titles]
    assert len(beds) > 20 and beds == sorted(beds)
    for paper in PAPERS:
        sheets, smallest = printed(page, paper)
        assert smallest >= 9 and len(sheets) == len(titles)
        assert all(t in s and "Simulated data" in s for t, s in zip(titles, sheets, strict=True))
    entries = trail(site.workspace.database)
    audited = set(entries.stay_id[entries.action == "exported handovers"])
    assert audited == {title.split()[-1] for title in titles}


def test_on_a_phone_no_time_is_clipped_or_overlaps(visit, page, crowded):
    page.set_viewport_size({"width": 420, "height": 800})
    visit(f"{CROWDED}&span=24")
    boxes = [one.bounding_box() for one in page.locator("#patient-ticks [title]:visible").all()]
    edges = [edge for box in boxes for edge in (box["x"], box["x"] + box["width"])]
    assert len(boxes) >= 3 and edges == sorted(edges) and edges[-1] < 420
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
