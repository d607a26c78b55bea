import functools
import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.processes import keep_compiled_modules
from core.parallel import one_thread_per_library
from core.sources.reading import read

pytest_plugins = ["tests.services"]

one_thread_per_library()
keep_compiled_modules()
os.environ["NUMBA_DISABLE_JIT"] = "1"  # UMAP compiles for minutes, and a test gives it few points
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("ATLAS_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set ATLAS_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def real_cohort(data_folder):
    """Reads a data set once for the whole run: `real_cohort("mimic-iv-demo")`."""
    return functools.cache(lambda name: read(data_folder / name))


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test may touch the user's own workspace."""
    monkeypatch.setenv("ATLAS_HOME", str(tmp_path_factory.mktemp("home") / "workspace"))


def pytest_collection_finish():
    """Or each full collection of garbage would walk every module and test."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_sessionfinish(session):
    """In CI a skipped test is a failure, so that missing data or services cannot pass unseen."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("ATLAS_TEST_STRICT") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
