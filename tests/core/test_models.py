"""What is recalled, and above all what must not be."""

import errno
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from core.access.audit import trail
from core.access.roles import Identity, RefusedError
from core.analyses import livemap
from core.analyses.registry import ANALYSES, analysis_named
from core.errors import AtlasError, MissingDataError
from core.models import Adoption, Batch, adopt, adopted_settings, evaluation_task, fit_task, task
from core.models.tasks import key_of
from core.report import ImportReport
from core.simulation import simulate
from core.store import results
from core.store.faults import FULL, DamagedError
from core.store.workspace import Workspace
from tests.charts import chart

ADA = Identity("ada", "researcher")
calls, faults = [], []


def pulse(source, progress, least=0):
    calls.append(least)
    found = float(source.load().events.value.iloc[0])
    if faults:
        faults.pop()(source)
    if found < least:
        raise MissingDataError("Too slow.")
    return found


def doubled(source, progress, other):
    return 2 * other.run()


def store(workspace, value, name="unit"):
    workspace.cohorts.save(name, [chart(f"0 heart_rate {value}")], ImportReport(), replace=True)


@pytest.fixture
def workspace():
    calls.clear()
    faults.clear()
    store(made := Workspace(), 80)
    return made


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """`edit(path)` changes a file in a copy of `core`, from which digests are then made."""
    copy = shutil.copytree(results._CORE, tmp_path / "core", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(results, "_CORE", copy)

    def change(path):
        with (copy / path).open("a") as file:
            file.write("# changed\n")
        results.code_version.cache_clear()

    change.core = copy
    yield change
    results.code_version.cache_clear()


def test_a_result_is_computed_once_for_each_data_and_arguments(workspace):
    first = task(workspace, "unit", pulse, 1)
    assert (first.result(), first.refusal(), first.run()) == (None, None, 80)
    assert task(Workspace(), "unit", pulse, 1.0).result() == 80
    assert task(workspace, "unit", pulse, 2).result() is None
    assert task(workspace, "unit", doubled, first).run() == 160 and calls == [1]
    store(workspace, 90)
    assert task(workspace, "unit", pulse, 1).run() == 90


def test_a_refusal_is_remembered_until_the_data_change(workspace):
    for _ in range(2):
        with pytest.raises(MissingDataError, match="Too slow"):
            task(workspace, "unit", pulse, 100).run()
    refused = task(Workspace(), "unit", pulse, 100)
    assert (refused.result(), refused.refusal(), calls) == (None, "Too slow.", [100])
    Batch([task(workspace, "unit", pulse, 101), later := task(workspace, "unit", pulse)]).run()
    assert later.result() == 80
    store(workspace, 120)
    assert task(workspace, "unit", pulse, 100).run() == 120


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (ValueError(), None),
        (KeyboardInterrupt(), None),
        (DamagedError("A file is damaged."), None),
        (RefusedError("This needs another role."), None),
        (AtlasError(FULL), OSError(errno.ENOSPC, "")),
    ],
)
def test_a_mishap_is_not_a_refusal(workspace, error, cause):
    def fail(_source):
        raise error from cause

    faults.append(fail)
    with pytest.raises(type(error)):
        Batch([task(workspace, "unit", pulse)]).run()
    assert task(workspace, "unit", pulse).run() == 80


@pytest.mark.parametrize("least", [0, 100])
def test_nothing_is_kept_of_a_cohort_that_is_replaced_meanwhile(workspace, least):
    store(workspace, 80, "twin")  # which keeps the results of those data alive
    faults.append(lambda source: store(source.workspace, 90))
    with pytest.raises(AtlasError, match="deleted or replaced"):
        task(workspace, "unit", pulse, least).run()
    assert not task(workspace, "twin", pulse, least).is_settled()


def test_a_damaged_result_is_computed_again(workspace):
    task(workspace, "unit", pulse).run()
    for path in workspace.path.glob("cache/results/*/*.pickle"):
        path.write_bytes(path.read_bytes()[:-2] + b"\0.")
    assert task(Workspace(), "unit", pulse).run() == 80


def test_changed_code_lapses_results_and_refusals(workspace, edit):
    def tasks():
        return [task(workspace, "unit", pulse, least) for least in (0, 100)]

    Batch(tasks()).run()
    assert all(one.is_settled() for one in tasks())
    edit("cohorts/baseline.py")
    assert not any(one.is_settled() for one in tasks())


def test_a_models_key_covers_all_the_code_that_its_analysis_imports(workspace, edit):
    for name in ANALYSES:
        own = edit.core / "analyses" / name
        imported = {own / "__init__.py"}
        for path in own.rglob("*.py"):
            for dots, first in re.findall(r"from (\.+)(\w+)", path.read_text()):
                part = path.parents[len(dots) - 1] / first
                if own not in part.parents:
                    imported.add(part / "__init__.py" if part.is_dir() else part.with_suffix(".py"))
        for path in imported:
            before = fit_task(workspace, analysis_named(name), "unit").key
            edit(path)
            assert fit_task(workspace, analysis_named(name), "unit").key != before, path


def test_keys_tell_settings_and_verbs_apart_and_are_the_same_in_any_process(workspace):
    tasks = [
        make(workspace, livemap.ANALYSIS, "unit", livemap.Settings(seed=seed))
        for make in (fit_task, evaluation_task)
        for seed in (0, 1)
    ]
    assert len({one.key for one in tasks}) == 4
    script = """if True:
        from sepsis_atlas.core.analyses.livemap import ANALYSIS
        from sepsis_atlas.core.models import fit_task
        from sepsis_atlas.core.store.workspace import Workspace
        print(fit_task(Workspace(), ANALYSIS, "unit").key)"""
    elsewhere = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert elsewhere.strip() == tasks[0].key
    for vague in (np.arange(2000), lambda: 1, object()):
        with pytest.raises(TypeError):
            key_of(vague)


def test_settings_are_adopted_after_a_fit_succeeds_and_what_changed_is_audited(workspace):
    workspace.cohorts.save("large", [simulate(120, 3).cohort], ImportReport())
    settings = replace(livemap.Settings(), seed=5)
    with pytest.raises(AtlasError):
        Adoption(fit_task(workspace, livemap.ANALYSIS, "unit", settings), ADA, "::1").run()
    assert adopted_settings(workspace, livemap.ANALYSIS, "unit").seed == 0

    Adoption(fit_task(workspace, livemap.ANALYSIS, "large", settings), ADA, "::1").run()
    assert fit_task(workspace, livemap.ANALYSIS, "large").result().settings == settings
    adopt(workspace, livemap.ANALYSIS, "large", settings, ADA, "::1")  # no change, so no entry
    assert trail(workspace.database)[["who", "source", "action"]].to_numpy().tolist() == [
        ["ada", "large", "changed the livemap settings: seed from 0 to 5"]
    ]
