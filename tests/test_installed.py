"""The product as users get it: installed outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from benchmarks.processes import free_port, kill_with_children

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.xdist_group("installed")
ONE_PACKAGE = """
import {}.errors, {}.progress
import core.errors, core.progress, sepsis_atlas.core.errors, sepsis_atlas.core.progress
from core.errors import AtlasError
from sepsis_atlas.core import AtlasError as Same
assert core is sepsis_atlas.core and AtlasError is Same
assert sys.modules["core.progress"] is sys.modules["sepsis_atlas.core.progress"]
print(core.progress.__spec__.name, core.__file__)
"""
RECALL_THEN_FIT = """
from sepsis_atlas.core import load, predict
from sepsis_atlas.core.analyses import livemap
from sepsis_atlas.core.models import fit_task
from sepsis_atlas.core.store.workspace import Workspace

model = fit_task(Workspace(), livemap.ANALYSIS, "unit").result()
assert "distance" in predict(model, load(cohort="unit"), hour=6)
fit_task(Workspace(), livemap.ANALYSIS, "unit", livemap.Settings(seed=1)).run()
"""
SPAWNING = """
import multiprocessing
from core.errors import AtlasError
from core.analyses.registry import analysis_named

with multiprocessing.get_context("spawn").Pool(1) as pool:
    print(pool.apply(eval, ["__import__('sepsis_atlas.core').core.__file__"]))
    try:
        pool.apply(analysis_named, ["nothing"])
    except AtlasError as error:
        print(error)
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as it stands, committed in a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", "--quiet", folder)
    git = ("git", f"--git-dir={folder / '.git'}", "-c", "user.name=test", "-c", "user.email=test")
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run(*git, f"--work-tree={ROOT}", "commit", "--quiet", "--message=test", cwd=ROOT)
    run(*git, "reset", "--quiet", "--hard", cwd=folder)
    return folder


def install(source, site):
    """Its dependencies come from this environment."""
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "-t", site, source)
    return site


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    """The folder that holds the package, from its wheel."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    return install(wheel, folder / "site")


@pytest.fixture
def elsewhere(installed, tmp_path):
    return {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(installed)}}


def python(code, **options):
    return run(sys.executable, "-c", code, **options)


def test_holds_every_source_file(installed):
    folders = ("assets", "commands", "components", "core", "pages", "server")
    listed = run("git", "ls-files", *folders, ":(glob)*.py", cwd=ROOT).splitlines()
    assert len(listed) > 100
    assert [name for name in listed if not (installed / "sepsis_atlas" / name).exists()] == []


def test_a_git_url_installs_the_same_as_the_wheel(installed, repository, tmp_path):
    def contents(site):
        paths = [*site.glob("bin/*"), *site.glob("sepsis_atlas/**/*")]
        files = (path for path in paths if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(site): path.read_bytes() for path in files}

    assert contents(install(f"git+{repository.as_uri()}", tmp_path)) == contents(installed)


def test_scores_and_serves(installed, elsewhere, tmp_path):
    command, port = installed / "bin" / "sepsis-atlas", free_port()
    (tmp_path / "a.csv").write_text("stay_id,time,variable,value\nA,2024-03-01 08:00,gcs,8\n")
    assert "A,0,2024-03-01 08:00:00,3," in run(command, "score", "a.csv", **elsewhere)

    marker = installed / "sepsis_atlas" / "assets" / "marker.txt"
    marker.write_text("only the installed copy has this")
    server, page = psutil.Popen([command, "serve", "--port", str(port)], **elsewhere), b""
    try:
        while not page and server.poll() is None:
            time.sleep(0.2)
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/") as answer:
                page = answer.read()
        assert b"Sepsis Atlas" in page
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/assets/{marker.name}") as answer:
            assert answer.read() == b"only the installed copy has this"
    finally:
        kill_with_children(server)
        marker.unlink()


def test_the_examples_in_the_guide(installed, elsewhere, data_folder, tmp_path):
    guide = (ROOT / "docs" / "researchers.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    (tmp_path / "data").symlink_to(data_folder)
    check = f"assert core.__file__.startswith({str(installed)!r}) and len(day_one) >= 25"
    printed = python("\n".join([*examples, check]), **elsewhere)
    assert len(examples) == 3
    assert "Estimate(value=0." in printed


@pytest.mark.parametrize("names", [("core", "sepsis_atlas.core"), ("sepsis_atlas.core", "core")])
def test_both_names_give_one_package(installed, repository, elsewhere, names):
    code, package = ONE_PACKAGE.format(*names), installed / "sepsis_atlas"
    for folder, printed in (
        (repository, python(f"import sys{code}", cwd=repository)),
        # With its folder on the path, as the command and the app have it.
        (package, python(f"import sys; sys.path.append({str(package)!r}){code}", **elsewhere)),
    ):
        assert printed.strip() == f"sepsis_atlas.core.progress {folder / 'core' / '__init__.py'}"


def test_the_app_imports_by_its_long_name(installed, elsewhere, tmp_path):
    (tmp_path / "server.py").write_text(
        "from sepsis_atlas.core.store.workspace import Workspace\n"
        "from sepsis_atlas.app import create_app\n"
        "import core.store.workspace\n"
        "assert core.store.workspace.Workspace is Workspace\n"
        "print(create_app(Workspace(), None).config.assets_folder)"
    )
    printed = run(sys.executable, "server.py", **elsewhere)
    assert printed.strip() == str(installed / "sepsis_atlas" / "assets")


@pytest.mark.parametrize("first", ["import core.errors", "import sepsis_atlas.core.errors"])
def test_a_program_keeps_its_own_core(elsewhere, tmp_path, first):
    (tmp_path / "core").mkdir()
    (tmp_path / "core" / "errors.py").write_text("WHOSE = 'mine'")
    code = f"{first}; from sepsis_atlas import core; from core.errors import WHOSE"
    printed = python(f"{code}; print(WHOSE, core.AtlasError.__module__)", **elsewhere)
    assert printed.split() == ["mine", "sepsis_atlas.core.errors"]


def test_the_command_and_python_share_their_models(installed, elsewhere):
    command, home = installed / "bin" / "sepsis-atlas", Path(os.environ["ATLAS_HOME"])
    run(command, "simulate", "--name", "unit", "--size", "60", **elsewhere)
    run(command, "fit", "livemap", "unit", **elsewhere)
    python(RECALL_THEN_FIT, **elsewhere)
    kept = {path: path.stat().st_mtime_ns for path in home.rglob("*.pickle")}
    run(command, "fit", "livemap", "unit", "--set", "seed=1", **elsewhere)
    assert kept and kept == {path: path.stat().st_mtime_ns for path in home.rglob("*.pickle")}


def test_a_spawned_process_finds_the_checkout_that_started_it(repository):
    found, refusal = python(SPAWNING, cwd=repository).splitlines()
    assert found == str(repository / "core" / "__init__.py")
    assert refusal.startswith("No analysis is named 'nothing'")


def test_a_short_import_leaves_a_function_that_is_named_like_its_module(repository, tmp_path):
    copy = shutil.copytree(repository / "core", tmp_path / "core").parent
    shutil.copy(repository / "sepsis_atlas.py", copy)
    (copy / "core" / "stats" / "__init__.py").write_text("from .answer import answer")
    (copy / "core" / "stats" / "answer.py").write_text("def answer(): return 42")
    assert python("import core.stats.answer; print(core.stats.answer())", cwd=copy) == "42\n"
