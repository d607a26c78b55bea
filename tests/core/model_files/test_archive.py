"""A file that is not a whole model is refused, with the cause."""

import io
import json
import pickle
import zipfile
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import core
from core.analyses import family, warning
from core.analyses.evidence import Card
from core.errors import AtlasError
from core.features.case_mix import case_mix, roster_of
from core.model_files import ModelFileError, archive, card_for, checked, pack, unpack
from core.model_files.values import built, flattened
from core.simulation import simulate
from core.simulation.proteomes import simulate_proteomes
from tests.services import fill

pytestmark = pytest.mark.xdist_group("warning")


@pytest.fixture(scope="module")
def cohort():
    return simulate(150, 0).cohort


@pytest.fixture(scope="module")
def fitted(cohort):
    return warning.fit(cohort)


@pytest.fixture(scope="module")
def content(fitted, cohort):
    return pack(warning.ANALYSIS.shareable(fitted, card_for("a unit", cohort)))


def rewritten(content, index=None, named=lambda name: [name], **members):
    with zipfile.ZipFile(io.BytesIO(content)) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    if index:
        parts["model.json"] = json.dumps(index(json.loads(parts["model.json"])))
    parts |= {f"arrays/{name[1:]}.npy": body for name, body in members.items()}
    with zipfile.ZipFile(made := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
        for name, body in parts.items():
            for path in named(name) if body is not None else ():
                target.writestr(path, body)
    return made.getvalue()


def without(part, field):
    def edit(index):
        del index["model"][part][field]
        return index

    return edit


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
        (lambda c: c[: len(c) // 2], "its end is missing"),
        (lambda c: rewritten(c, lambda i: i | {"version": 2}), "newer Sepsis Atlas"),
        (lambda c: rewritten(c, lambda i: i | {"analysis": "os.path"}), "newer Sepsis Atlas"),
        (lambda c: rewritten(c, lambda i: i | {"analysis": "livemap"}), "damaged"),
        (lambda c: rewritten(c, named=lambda name: [f"a/{name}", f"b/{name}"]), "one model.json"),
        (lambda c: rewritten(c, _0=npy(np.full(3, np.nan))), "damaged"),
        (lambda c: rewritten(c, _0=npy(np.full(3, -30.0))), "changed after it was written"),
        (lambda c: rewritten(c, without("settings", "burden")), "changed after it was written"),
        (lambda c: rewritten(c, without("training", "card")), "changed after it was written"),
        (lambda c: rewritten(c, _0=None), "arrays/0.npy is missing"),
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


@pytest.mark.parametrize(
    "named",
    [
        lambda name: [f"warning 2/{name}", f"__MACOSX/warning 2/._{name}"],
        lambda name: [f"warning/{name}".replace("/", "\\")],
    ],
    ids=["Finder", "PowerShell"],
)
def test_a_file_that_was_unzipped_and_zipped_again_is_the_same_model(content, named):
    assert pack(unpack(rewritten(content, named=named))) == content


@pytest.mark.parametrize("title", ["", "a\0b", "two\nlines", "\udcff", "x" * 201])
def test_a_title_is_one_short_line_that_any_database_can_hold(title):
    with pytest.raises(AtlasError, match="one line of 1 to 200"):
        Card(title, (), (), "")


def test_writing_replaces_no_file_but_a_model(content, tmp_path):
    model, file, records = unpack(content), tmp_path / "model.zip", tmp_path / "records.zip"
    with zipfile.ZipFile(records, "w") as zipped:
        zipped.writestr("stays.csv", "stay_id")
    for taken in (records, tmp_path):
        with pytest.raises(AtlasError, match="exists and is not a model file"):
            core.save_model(model, taken)
    core.save_model(core.starter_model("livemap"), file)
    core.save_model(model, file)
    assert file.read_bytes() == content


def test_a_full_disk_leaves_the_earlier_file_whole(content, small_disk):
    (file := small_disk / "model.zip").write_bytes(content)
    filler = fill(small_disk)
    with pytest.raises(AtlasError, match="No space left"):
        core.save_model(core.starter_model("warning"), file)
    assert file.read_bytes() == content
    assert set(small_disk.iterdir()) == {file, filler}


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


def test_python_saves_a_model_with_its_figures_and_loads_it(fitted, cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(warning.ANALYSIS, "evaluate", cache(warning.ANALYSIS.evaluate))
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


def test_no_id_date_or_name_among_the_labels_of_samples_leaves():
    table = simulate_proteomes(80, 100).table
    each = np.arange(len(table))
    labels = table.labels[["sepsis", "survival_days", "followed_days"]].assign(
        patient_id=(each // 2).astype(str),
        drawn=20240105.0,
        record=7_654_000.0 + each,
        run=np.where(each % 4 < 2, "2024-01-05", "2024-02-09"),
        doctor=np.where(each % 8 < 4, "Doctor A", "Doctor B"),
        transplant=(each < 12) * 1.0,  # twelve samples, of six patients
        sofa_liver=(each == 0) * 4.0,
    )
    table = replace(table, labels=labels)
    shared = family.ANALYSIS.shareable(family.fit(table), card_for("a unit", table))
    text = zipfile.ZipFile(io.BytesIO(pack(shared))).read("model.json").decode()
    assert "axis_run" in shared.space.axis_columns
    assert not [word for word in ("2024-0", "Doctor A", "Doctor B") if word in text]
    traits = {trait.key for trait in shared.training.card.case_mix}
    assert {"sepsis"} <= traits <= {"sepsis", "survival_days", "followed_days"}
