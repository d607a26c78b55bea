import json
from dataclasses import dataclass

import pytest

from components.settings_form import SettingsForm, differences
from components.url import View
from core.analyses.settings import BaseSettings, setting
from core.errors import AtlasError


@dataclass(frozen=True)
class Settings(BaseSettings):
    volume: float = setting(500.0, "Volume", low=0, high=5000, unit="mL")
    clusters: int | None = setting(4, "Clusters", low=1, high=9)
    every_lab: bool = setting(False, "Every lab")
    sex: str = setting("any", "Sex", choices={"any": "Any", "male": "Men"})
    drugs: tuple[str, ...] = setting(("a",), "Drugs")
    sizes: tuple[int, ...] = setting((1, 2), "Sizes", low=1)


FORM = SettingsForm("test", Settings)


@pytest.mark.parametrize(
    "wanted",
    [
        Settings(0.125, None, True, "male", ("b, c", "d"), (100, 200), seed=7),
        Settings(drugs=(), sizes=()),
        Settings(),
    ],
)
def test_settings_come_back_from_the_form_and_from_a_link(wanted):
    assert FORM.read(FORM.typed(wanted)) == wanted
    written = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in FORM.address(wanted, Settings()).items()
        if value is not None
    }
    assert len(written) == len(differences(wanted, Settings()))
    assert FORM.read(FORM.asked(View("c", query=written))) == wanted


@pytest.mark.parametrize("text", ["", "lots", "0,500", "1,5", "nan", "inf", "−1", "5001"])
def test_a_bad_value_is_refused_by_its_label(text):
    with pytest.raises(AtlasError, match="Volume must be a number from 0 to 5,000 mL"):
        FORM.read({"volume": text})


def test_what_is_not_typed_is_kept_and_differences_are_named():
    found = FORM.read({"volume": " 1,000 "}, Settings(sex="male"))
    assert differences(found, Settings()) == ["Volume: 1,000 mL, not 500 mL", "Sex: Men, not Any"]
