"""Recognises a source from its layout and hands it to its reader."""

import errno
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from isal import isal_zlib

from ..errors import AtlasError
from ..records import Cohort, Dataset, SampleTable
from ..report import ImportReport
from .files import Source
from .options import ReadOptions
from .sparseness import dense_enough
from .text import encodings_read
from .unread import refuse_unread_format

READERS = (
    "mimic_iv",
    "mimic_iii",
    "eicu",
    "clif",
    "challenge_2012",
    "challenge_2019",
    "hl7",
    "fhir",
    "samples",
    "plain",
)
"""Tried in this order, from the most particular layout to the most general."""

_MAPPED = ("hl7", "fhir", "plain")
_DAMAGED: Any = (
    OSError,
    EOFError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
)


class Reader(Protocol):
    __name__: str
    TITLE: str

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Dataset]:
        """Batches of whole stays, or one sample table."""


@contextmanager
def opened(path: Path, most_rows: int | None = None) -> Iterator[Source]:
    """The source at `path`, with a damaged or unreadable file told in plain words.

    `most_rows` is a feed's limit, past which reading stops with a TooLargeError.
    """
    try:
        with Source(path, most_rows) as source:
            yield source
    except _DAMAGED as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise AtlasError(
                f"A disk became full while {path} was read. What does not fit in memory waits in "
                "temporary files, and TMPDIR chooses their disk."
            ) from error
        raise AtlasError(f"{path} cannot be read: {error}") from error


def recognise(source: Source, options: ReadOptions) -> Reader:
    if not options.labels and not options.mapping:
        refuse_unread_format(source)
    for name in ("samples",) if options.labels else READERS:
        reader = cast(Reader, import_module(f".{name}", __package__))
        if options.labels or reader.recognises(source):
            return reader
    raise AtlasError(
        f"{source.path} is in no format that Sepsis Atlas reads. It reads MIMIC-IV, MIMIC-III, "
        "eICU, CLIF, the PhysioNet challenges of 2012 and 2019, FHIR, HL7 v2, sample tables, and "
        "a plain table with the columns stay_id, time, variable, value and unit."
    )


def read_batches(
    path: Path, options: ReadOptions | None = None, report: ImportReport | None = None
) -> Iterator[Dataset]:
    """The source in batches of whole stays, so that memory does not grow with its size."""
    options, report = options or ReadOptions(), report or ImportReport()
    found = False
    with opened(path) as source:
        reader = recognise(source, options)
        report.source = reader.TITLE
        if options.mapping and not reader.__name__.endswith(_MAPPED):
            report.note(
                f"The mapping was not used: the names of a {reader.TITLE} source are fixed. "
                "To add a study's own variables or facts, import plain tables."
            )
        for batch in dense_enough(reader.read(source, options, report)):
            if len(batch):
                found = True
                yield batch
        if encodings := encodings_read(source.members):
            report.note(encodings)
    if not found:
        raise AtlasError(f"{path} holds no usable stay.\n{report.describe()}")


def read(
    path: Path, options: ReadOptions | None = None, report: ImportReport | None = None
) -> Dataset:
    """The whole source, in memory."""
    batches = list(read_batches(path, options, report))
    if isinstance(batches[0], SampleTable):
        return batches[0]
    return Cohort.joined(cast(list[Cohort], batches))
