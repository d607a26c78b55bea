"""Named, immutable cohorts. Each is a folder of Parquet and a manifest that points to it."""

from __future__ import annotations

import re
import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace as changed
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np
from filelock import FileLock

from ..errors import AtlasError
from ..records import Cohort, Dataset, SampleTable
from ..report import ImportReport
from .checksums import Sums, fingerprint_of, measure
from .faults import DamagedError, storage_fault
from .manifest import Manifest, flush, read_manifest, write_manifest
from .parquet import CohortFiles, read_samples, write_cohort, write_samples
from .recent import Recent
from .results import Results, code_version
from .stored_cohort import Outline, StoredCohort, batches_in

_EVENTS_IN_MEMORY = 2_000_000
"""Of whole cohorts: about 100 MB, and more with the scores that they keep."""
_STAYS_IN_MEMORY = 500_000
"""Of the lists of open cohorts: about 200 MB."""
_NAME = re.compile(r"\w[\w .()+-]{0,59}(?<![ .])")
_DATA_FOLDER = re.compile("[0-9a-f]{32}")
_NAMED = re.compile(r'"(?:folder|fingerprint)":\s*"([0-9a-f]{32})"')


class Cohorts:
    def __init__(
        self,
        folder: Path,
        results: Results,
        settle: Callable[[], None],
        gone: Callable[[str, set[str]], None],
    ) -> None:
        """`settle` is called before each look at the folder, to finish a restore.

        `gone` is told the name of a cohort that was deleted, or replaced with other data, and
        the fingerprint of its data unless another cohort has the same.
        """
        self._folder, self._results, self._settle, self._gone = folder, results, settle, gone
        self._files = Recent[CohortFiles](_STAYS_IN_MEMORY, lambda files: len(files.stays))
        self._stays = Recent[Cohort](64)
        self._whole = Recent(_EVENTS_IN_MEMORY, _weight)
        folder.mkdir(exist_ok=True)

    def taken(self) -> list[str]:
        """Every name, of damaged cohorts too."""
        self._settle()
        # `glob` would take a folder that cannot be read for an empty one.
        names = (path.stem for path in self._folder.iterdir() if path.suffix == ".json")
        return sorted(names, key=str.casefold)

    def names(self) -> list[str]:
        """Of the cohorts whose manifests can be read."""
        damaged = self.damaged()
        return [name for name in self.taken() if name not in damaged]

    def damaged(self) -> dict[str, str]:
        """The others, with what is wrong. Damage to a cohort's data shows when they are read."""
        faults = {}
        for name in self.taken():
            try:
                read_manifest(self._path(name))
            except DamagedError as error:
                faults[name] = str(error)
        return faults

    def manifest(self, name: str) -> Manifest:
        self._require(name)
        return read_manifest(self._path(name))

    def in_use(self) -> set[str]:
        """The folders and fingerprints that the manifests name, even those that are cut short."""
        return {found for name in self.taken() for found in self._named_by(name)}

    def load(self, name: str) -> Dataset:
        """Whole, however large. `open` reads only what is asked for."""
        return self._load(self.manifest(name))

    def open(self, name: str) -> StoredCohort:
        manifest = self.manifest(name)
        return StoredCohort(
            self._stored(manifest),
            lambda: self.outline(manifest),
            lambda: cast(Cohort, self._load(manifest)),
            manifest.inherited,
        )

    def recorded(self, manifest: Manifest) -> dict[str, frozenset[str]]:
        """Its `Stays.recorded`."""
        return self.outline(manifest).recorded_with(manifest.inherited)

    def outline(self, manifest: Manifest, known: Outline | None = None) -> Outline:
        return self._results.remember(
            manifest.fingerprint,
            ("outline", code_version("store/stored_cohort.py")),
            lambda: known or Outline.of(self.batches_of(manifest)),
        )

    def load_stay(self, name: str, stay_id: str) -> Cohort:
        manifest = self.manifest(name)
        stored = self._stored(manifest)
        at = stored.ids.get_indexer([stay_id])[0]
        if at < 0:
            raise AtlasError(f"Cohort {name!r} has no stay {stay_id!r}.")
        return self._stays.get((manifest.folder, at), lambda: stored.read(np.array([at])))

    def batches(self, name: str) -> Iterator[Cohort]:
        """The cohort a part at a time, so that memory does not grow with its size."""
        yield from self.batches_of(self.manifest(name))

    def batches_of(self, manifest: Manifest) -> Iterator[Cohort]:
        """Of this very data, whatever its name has come to stand for since."""
        yield from batches_in(self._stored(manifest))

    def check_name(self, name: str, replace: bool = False) -> None:
        if not _NAME.fullmatch(name):
            raise AtlasError(
                f"{name!r} cannot name a cohort. Use up to 60 letters, digits, spaces and . ( ) + -"
            )
        for taken in self.taken():
            # Some file systems would take two spellings for one file.
            if taken.casefold() == name.casefold() and not (replace and taken == name):
                raise AtlasError(f"A cohort is already named {taken!r}. Replace it, or rename.")

    def save(
        self,
        name: str,
        batches: Iterable[Dataset],
        report: ImportReport,
        replace: bool = False,
        details: dict[str, Any] | None = None,
        check: Callable[[Iterator[Cohort]], None] | None = None,
    ) -> Manifest:
        """All or nothing: the cohort exists only once its manifest has been renamed in.

        Before that, `check` is given the stays as they were written. If it raises, none is stored.
        """
        self.check_name(name, replace)
        folder = self._folder / uuid.uuid4().hex
        try:
            with FileLock(folder.with_suffix(".lock")):
                folder.mkdir()
                facts, sums = _write(folder, iter(batches)), _seal(folder)
                manifest = Manifest(
                    name=name,
                    folder=folder.name,
                    **facts,
                    fingerprint=fingerprint_of(sums),
                    created=datetime.now(UTC).isoformat(timespec="seconds"),
                    report=report,
                    details=details or {},
                    digests={file: found.digest for file, found in sums.items()},
                )
                if check and manifest.kind == "stays":
                    check(batches_in(CohortFiles(folder, manifest.simulated, sums)))
                self._publish(manifest, replace)
        except BaseException as error:
            if folder.name not in self.in_use():
                self._discard([folder.name])
            if isinstance(error, OSError):
                cause = storage_fault(error) or error
                raise AtlasError(f"Cohort {name!r} was not stored: {cause}") from error
            raise
        self._sums(manifest, sums)
        return manifest

    def delete(self, name: str) -> None:
        """Its results go with it, since they hold its patients too. It needs no free space."""
        self._require(name)
        named = self._named_by(name)
        self._path(name).unlink()
        self._discard(named)
        self._gone(name, named - self.in_use())

    def sweep(self) -> None:
        """Remove the data and results that no manifest names and no running import is writing."""
        stems = {path.name.removesuffix(".lock") for path in self._folder.iterdir()}
        folders = set(filter(_DATA_FOLDER.fullmatch, stems))
        named = [self._named_by(name) for name in self.taken()]
        # A manifest that is damaged, or cannot be read just now, may own any of them.
        if all(one & folders for one in named):
            self._discard((folders | self._results.cohorts()).difference(*named))

    def _discard(self, identifiers: Iterable[str]) -> None:
        for unused in set(identifiers) - self.in_use():
            lock = self._folder / f"{unused}.lock"
            with suppress(TimeoutError):
                with FileLock(lock, timeout=0):
                    if unused not in self.in_use():
                        shutil.rmtree(self._folder / unused, ignore_errors=True)
                        self._results.forget(unused)
                lock.unlink(missing_ok=True)
            for recent in (self._files, self._stays, self._whole):
                recent.clear()

    def _publish(self, manifest: Manifest, replace: bool) -> None:
        draft = self._folder / manifest.folder / "manifest.draft"
        write_manifest(draft, manifest)
        with FileLock(self._folder / "names.lock"):
            self.check_name(manifest.name, replace)
            former = self._named_by(manifest.name)
            replaces = manifest.name in self.taken()
            draft.replace(self._path(manifest.name))
        self._discard(former)
        if replaces and manifest.fingerprint not in former:
            self._gone(manifest.name, former - self.in_use())

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def _require(self, name: str) -> None:
        if name not in (names := self.taken()):
            known = f"There are: {', '.join(names)}." if names else "Import one first."
            raise AtlasError(f"No cohort is named {name!r}. {known}")

    def _named_by(self, name: str) -> set[str]:
        try:
            return set(_NAMED.findall(self._path(name).read_text("latin-1")))
        except OSError:
            return set()

    def _sums(self, manifest: Manifest, known: dict[str, Sums] | None = None) -> dict[str, Sums]:
        return self._results.remember(
            manifest.fingerprint,
            ("checksums", code_version("store/checksums.py")),
            lambda: known or manifest.verified(self._folder / manifest.folder),
        )

    def _stored(self, manifest: Manifest) -> CohortFiles:
        if manifest.kind != "stays":
            raise AtlasError(f"{manifest.name!r} is a table of samples, and has no ICU stays.")
        folder = self._folder / manifest.folder
        return self._files.get(
            manifest.folder, lambda: CohortFiles(folder, manifest.simulated, self._sums(manifest))
        )

    def _load(self, manifest: Manifest) -> Dataset:
        return self._whole.get(manifest.folder, lambda: self._read(manifest))

    def _read(self, manifest: Manifest) -> Dataset:
        if manifest.kind == "samples":
            folder = self._folder / manifest.folder
            return read_samples(folder, manifest.simulated, self._sums(manifest))
        stored = self._stored(manifest)
        whole = stored.read(np.arange(len(stored.stays)))
        if not manifest.inherited:
            return whole
        return changed(whole, source_recorded=self.recorded(manifest))


def _weight(data: Dataset) -> int:
    return len(data.events) if isinstance(data, Cohort) else data.values.size


def _write(folder: Path, batches: Iterator[Dataset]) -> dict[str, Any]:
    first = next(batches, None)
    if first is None or not len(first):
        raise AtlasError("A cohort needs at least one stay.")
    if isinstance(first, SampleTable):
        write_samples(folder, first)
        return {"kind": "samples", "simulated": first.simulated, "size": len(first)}
    facts: dict[str, Any] = {"kind": "stays", "simulated": first.simulated, "size": 0}
    coverage, stated = Counter[str](), Counter[str]()

    def counted(batch: Cohort) -> Cohort:
        names = batch.events.variable.array
        has = np.zeros((len(batch), len(names.categories)), bool)
        has[batch.events.stay_id.array.codes, names.codes] = True
        coverage.update(dict(zip(names.categories, has.sum(axis=0).tolist(), strict=True)))
        stated.update({name: int(batch.stays[name].count()) for name in batch.own.facts})
        facts["size"] += len(batch)
        return batch

    own = write_cohort(folder, map(counted, cast(Iterator[Cohort], chain([first], batches))))
    return {
        **facts,
        "coverage": dict(+coverage),
        "fact_coverage": dict(stated),
        "own": own,
        "anchor": first.anchor,
    }


def _seal(folder: Path) -> dict[str, Sums]:
    for path in folder.iterdir():
        flush(path)
    return measure(folder)
