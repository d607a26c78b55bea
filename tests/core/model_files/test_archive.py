"""A file that is not a whole model is refused, with the cause."""

import io
import json
import pickle
import zipfile
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import core
from core.analyses import warning
from core.errors import AtlasError
from core.features.case_mix import case_mix, roster_of
from core.model_files import ModelFileError, archive, card_for, checked, pack, unpack
from core.model_files.values import built, flattened
from core.simulation import simulate


@pytest.fixture(scope="module")
def cohort():
    return simulate(150, 0).cohort


@pytest.fixture(scope="module")
def fitted(cohort):
    return warning.fit(cohort)


@pytest.fixture(scope="module")
def content(fitted, cohort):
    return pack(warning.ANALYSIS.shareable(fitted, card_for("a unit", cohort)))


def rewritten(content, index=lambda found: found, **members):
    with zipfile.ZipFile(io.BytesIO(content)) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    parts["model.json"] = json.dumps(index(json.loads(parts["model.json"])))
    parts |= {f"arrays/{name[1:]}.npy": body for name, body in members.items()}
    with zipfile.ZipFile(made := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
        for name, body in parts.items():
            if body is not None:
                target.writestr(name, body)
    return made.getvalue()


def npy(array):
    np.save(body := io.BytesIO(), array)
    return body.getvalue()


class Side(Enum):
    LEFT = "left"


@dataclass(frozen=True)
class Everything:
    limits: tuple[float, ...]
    by_side: dict[Side, frozenset[str]]
    by_number: dict[int, np.ndarray | None]
    frame: pd.DataFrame
    series: pd.Series


def test_every_kind_of_value_comes_back_through_strict_json():
    frame = pd.DataFrame({"n": [1, 2], "word": ["a", None], "on": [True, False]}, index=["x", "y"])
    series = pd.Series([0.5, np.nan], pd.Index([3, 4], name="hour"), name="risk")
    arrays = {1: np.eye(2, dtype="float32"), 2: None}
    given = Everything((-np.inf, np.nan, 0.1), {Side.LEFT: frozenset("ab")}, arrays, frame, series)
    kept = []
    flat = flattened(given, lambda array: kept.append(array) or str(len(kept) - 1))
    back = built(Everything, json.loads(json.dumps(flat, allow_nan=False)), lambda n: kept[int(n)])
    np.testing.assert_equal((back.limits, back.by_number), (given.limits, arrays))
    assert back.by_side == given.by_side
    assert_frame_equal(back.frame, frame)
    assert_series_equal(back.series, series)


@pytest.mark.parametrize(
    "value", [np.array(["a"]), pd.Timestamp(0), pd.Series(pd.to_datetime([0]))]
)
def test_a_date_or_an_array_of_text_cannot_be_written(value):
    with pytest.raises(Exception, match=r"cannot hold|Expected `str"):
        flattened(value, str)


def test_only_a_shareable_model_of_enough_patients_is_written(fitted, cohort):
    with pytest.raises(ValueError, match="shareable"):
        pack(fitted)
    few = replace(fitted, training=replace(fitted.training, patients=9))
    with pytest.raises(AtlasError, match="under 10 patients"):
        warning.ANALYSIS.shareable(few, card_for("a unit", cohort))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file ran code",)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: b"", "not a Sepsis Atlas model"),
        (lambda _: pickle.dumps(Trap()), "not a Sepsis Atlas model"),
        (lambda c: rewritten(c, lambda _: []), "not a Sepsis Atlas model"),
        (lambda c: c[: len(c) // 2], "damaged"),
        (lambda c: rewritten(c, lambda i: i | {"version": 2}), "newer Sepsis Atlas"),
        (lambda c: rewritten(c, lambda i: i | {"analysis": "os.path"}), "newer Sepsis Atlas"),
        (lambda c: rewritten(c, lambda i: i | {"analysis": "livemap"}), "damaged"),
        (lambda c: rewritten(c, _0=None), "an array is missing"),
        (lambda c: rewritten(c, _0=npy(np.array([Trap()]))), "damaged"),
        (lambda c: rewritten(c, _0=npy(np.array(["a"]))), "holds no numbers"),
        (lambda c: rewritten(c, _1=npy(np.ones((3, 2, 5)))), "damaged"),
        (lambda c: rewritten(c, _0=bytes(2 << 20)), "unpacks to over 1 MB"),
        (lambda c: c + bytes(2 << 20), "is over 1 MB"),
    ],
)
def test_a_spoilt_file_is_refused_with_the_cause(content, spoil, cause, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1 << 20)
    monkeypatch.setattr(archive, "MOST_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(ModelFileError, match=f"^sent.zip .*{cause}"):
        checked(spoil(content), "sent.zip")


def test_a_changed_byte_is_refused_or_changes_nothing(content):
    refused = 0
    for at in np.random.default_rng(0).integers(len(content), size=200):
        try:
            spoilt = unpack(content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :])
        except ModelFileError:
            refused += 1
        else:
            assert pack(spoilt) == content
    assert refused > 150


def test_python_saves_a_model_with_its_figures_and_loads_it(fitted, cohort, tmp_path):
    file = tmp_path / "warning.zip"
    for wrong in (None, cohort.select(cohort.stays.stay_id[:20])):
        with pytest.raises(AtlasError, match="data that the model was fitted on"):
            core.save_model(fitted, file, wrong)
    core.save_model(fitted, file, cohort, title="North")
    loaded = core.load_model(file)
    card = loaded.training.card
    assert (card.title, card.rosters) == ("North", (roster_of(cohort),))
    assert card.figures[0].model == core.evaluate("warning", cohort).figures[0].model
    assert_frame_equal(core.predict(loaded, cohort, 24), core.predict(fitted, cohort, 24))


def test_the_case_mix_leaves_out_what_few_patients_have_or_lack(cohort):
    def traits(women):
        sex = np.where(np.arange(len(cohort)) < women, "female", "male")
        return {t.key: t for t in case_mix(replace(cohort, stays=cohort.stays.assign(sex=sex)))}

    assert traits(30)["female"].mean == 0.2
    assert traits(30)["age"].mean == pytest.approx(cohort.stays.age.mean(), abs=0.01)
    assert "female" not in traits(9)
    assert "female" not in traits(141)
