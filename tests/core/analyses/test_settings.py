from dataclasses import dataclass

import numpy as np
import pytest

from core.analyses.settings import BaseSettings, setting
from core.errors import AtlasError


@dataclass(frozen=True)
class Settings(BaseSettings):
    clusters: int | None = setting(None, "Clusters", low=1, high=25)
    step: float = setting(4, "The step", low=0, unit="h")
    rule: str = setting("a", "The rule", choices={"a": "First", "b": "Second"})
    costs: tuple[tuple[str, float], ...] = setting((), "Costs", low=0)


def test_equal_settings_are_written_alike():
    typed = Settings(clusters=np.int64(3), step=2, costs=[["cefepime", 1]])
    assert repr(typed) == repr(Settings(clusters=3, step=2.0, costs=(("cefepime", 1.0),)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clusters": 2.5}, "Clusters must be a whole number from 1 to 25, or empty, not 2.5."),
        ({"clusters": True}, "Clusters must be a whole number from 1 to 25, or empty, not True."),
        ({"step": None}, "The step must be a number from 0 h up, not empty."),
        ({"step": float("inf")}, "The step must be a number from 0 h up, not inf."),
        ({"rule": "c"}, "The rule must be one of a, b, not 'c'."),
        (
            {"costs": [["x", -1]]},
            "Costs must be a list, each item a list of text, then a number from 0 up, "
            "not [['x', -1]].",
        ),
        (
            {"colour": 1},
            "No setting is named 'colour'. There are: clusters, step, rule, costs, seed.",
        ),
    ],
)
def test_a_refusal_says_what_is_allowed(change, message):
    with pytest.raises(AtlasError) as refused:
        Settings().changed(change)
    assert str(refused.value) == message


def test_a_stored_setting_that_no_longer_exists_is_passed_over():
    assert Settings.from_json({"step": 8, "dropped": 1}) == Settings(step=8)


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ({"seed": 3141592653}, {"seed": 3141592653}),
        ({"seed": 2**32 + 5}, {"seed": 5}),
        ({"seed": None, "step": True, "clusters": None}, {"step": 1}),
    ],
)
def test_what_an_earlier_release_stored_opens(stored, meant):
    assert Settings.from_json(stored) == Settings(**meant)
