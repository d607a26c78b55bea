import pytest

from core.report import ImportReport
from core.sources.options import ReadOptions
from core.sources.reading import read


@pytest.fixture
def report():
    return ImportReport()


@pytest.fixture
def read_text(tmp_path, report):
    """Reads the text as events.csv, with any `stays` and `mapping` as files beside it."""

    def run(text, stays=None, mapping=None, **options):
        folder = tmp_path / "export"
        folder.mkdir(exist_ok=True)
        (folder / "events.csv").write_text(text, encoding="utf-8")
        if stays:
            (folder / "stays.csv").write_text(stays, encoding="utf-8")
        if mapping:
            options["mapping"] = tmp_path / "mapping.csv"
            options["mapping"].write_text(mapping, encoding="utf-8")
        return read(folder, ReadOptions(**options), report)

    return run


@pytest.fixture
def said():
    """A cohort's events as (variable, text or value)."""

    def listed(cohort):
        events = cohort.events
        values = events.text.astype(object).fillna(events.value.round(3))
        return list(zip(events.variable, values, strict=True))

    return listed
