import pytest

from core.report import ImportReport
from core.sources.options import ReadOptions
from core.sources.reading import read


@pytest.fixture
def report():
    return ImportReport()


@pytest.fixture
def read_file(tmp_path, report):
    """Reads the messages, one after another, as a file."""

    def run(*messages, name="messages.hl7", **options):
        (tmp_path / name).write_bytes(b"".join(messages))
        return read(tmp_path / name, ReadOptions(**options), report)

    return run
