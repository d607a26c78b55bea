import subprocess
import sys

RACE = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from core.parallel import one_import_at_a_time

sys.path.append(sys.argv[1])
one_import_at_a_time()
with ThreadPoolExecutor() as pool:
    whole = pool.submit(import_module, "library")
    time.sleep(0.1)
    part = pool.submit(import_module, "library.part")
    print(whole.result().part.VALUE, part.result().VALUE)
"""


def test_a_library_and_a_part_of_it_load_in_two_threads(tmp_path):
    (library := tmp_path / "library").mkdir()
    (library / "__init__.py").write_text("import time\ntime.sleep(0.3)\nimport library.part\n")
    (library / "part.py").write_text(
        "import importlib\nimportlib.import_module('library')\nVALUE = 1\n"
    )
    command = [sys.executable, "-c", RACE, tmp_path]
    assert subprocess.check_output(command, text=True) == "1 1\n"
