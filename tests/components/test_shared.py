import math

import pandas as pd
import pytest

from components.downloads import unpacked
from components.graph import figure, plain
from components.navigation import MENU, menu
from components.numbers import duration, estimate_text, measurement, number, percent, titled
from components.url import View, href
from core.errors import AtlasError
from core.stats.estimate import Estimate
from tests.downloads import table_of


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("creatinine", 1.2, False), "1.2 mg/dL"),
        (("creatinine", 1.2, True), "106 µmol/L"),
        (("pao2", 75, True), "10.0 kPa"),
        (("glucose", 180, True), "10.0 mmol/L"),
        (("platelets", 20, True, -1), "<20 ×10⁹/L"),
        (("gcs", 15, False), "15"),
        (("lactate", math.nan, False), "not measured"),
    ],
)
def test_a_measurement_in_either_system_of_units(arguments, expected):
    assert measurement(*arguments) == expected


def test_numbers_and_estimates():
    assert (number(-0.01, 1), number(1234.5, 1, signed=True)) == ("0.0", "+1,234.5")
    assert [duration(h) for h in (0.5, 5.54, 14.2, 100)] == ["30 min", "5.5 h", "14 h", "4.2 days"]
    assert estimate_text(Estimate(0.231, 0.18, 0.29, 9), percent=True) == "23% (18 to 29%)"
    assert estimate_text(Estimate(0.003, 0, 0.02, 300), percent=True) == "<1% (0 to 2%)"


def test_rounding_never_makes_a_share_none_or_all():
    shares = (0, 0.004, 0.005, 0.231, 0.996, 1, float("nan"))
    assert list(map(percent, shares)) == ["0%", "<1%", "<1%", "23%", ">99%", "100%", "–"]
    assert [percent(0.0004, 1), percent(0.004, 1)] == ["<0.1%", "0.4%"]


def test_a_title_has_the_unit_that_is_shown():
    assert titled("creatinine", si=True) == "Creatinine (µmol/L)"
    assert titled("vasopressor") == "Vasopressor (µg/kg/min)"
    assert titled("sofa") == "SOFA"
    assert estimate_text(Estimate(2, math.nan, math.nan, 9), 1, unit="h") == "2.0 h"
    assert estimate_text(Estimate(math.nan, math.nan, math.nan, 0)) == "not estimable"


def test_a_senseless_address_gives_the_defaults():
    view = View("c", query={"a": "7", "b": "NaN", "c": "true", "d": "[1]", "e": "1e999"})
    assert [view.number(name, 3, 0, 5) for name in "abcde"] == [5, 3, 3, 3, 3]
    assert (view.json("d", []), view.json("a", []), view.choice("a", [7], 0)) == ([1], [], 7)
    assert href("/patient", stay="a&b", hour=None) == "/patient?stay=a%26b"


def test_a_figure_carries_its_table():
    numbers = pd.DataFrame({"Stay": ["007", "NA"], "Drug": ["=1+1", "a, b"], "Dose": [0.1, None]})
    drawn = figure(table=numbers)
    assert unpacked(drawn["table"]).splitlines()[1] == '"007","\'=1+1",0.1'
    assert table_of(drawn).Stay.tolist() == ["007", "NA"]
    with pytest.raises(AtlasError, match="no numbers"):
        unpacked(drawn["table"][:-8])
    with pytest.raises(ValueError, match="header of its own"):
        figure(table=numbers.set_axis(list("aab"), axis="columns"))


def test_figures_take_no_markup_from_the_data_and_no_webgl():
    assert plain("<a href='x'>%{y}") == "&lt;a href='x'&gt;&#37;{y}"
    with pytest.raises(ValueError, match="WebGL"):
        figure([{"type": "scattergl"}], table=pd.DataFrame())


@pytest.mark.parametrize(
    ("path", "barred", "titles"),
    [
        ("/patient", "/admin /policy /dosing", "Ward, Patients, Quality, Research"),
        ("/admin/feed", "", "Ward, Patients, Quality, Research, Admin"),
        (
            "/map/features",
            "/admin /policy /dosing",
            "Ward, Patients, Quality, Data, Live map, Timelines, Families, Compare, Validation",
        ),
        ("/", " ".join(list(MENU)[1:]), "Ward"),
    ],
)
def test_the_menu_lists_the_research_pages_only_from_one_of_them(path, barred, titles):
    allowed = [page for page in MENU if page not in barred.split()]
    groups = menu(View("a", False, {}), path, allowed, {}, None).children[2].children
    assert ", ".join(link.children for group in groups for link in group.children) == titles
