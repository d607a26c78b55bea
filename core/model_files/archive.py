"""The zip: `model.json`, an `.npy` file for each array that it names, and their digest."""

from __future__ import annotations

import hashlib
import io
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..analyses.interface import FittedModel
from ..analyses.registry import ANALYSES, analysis_named, analysis_of
from ..errors import AtlasError
from .values import NUMERIC, built, flattened

FORMAT = "sepsis-atlas model"
FORMAT_VERSION = 1
MOST_BYTES = 64 << 20
MOST_UNPACKED_BYTES = 256 << 20
_MOST_JSON_BYTES = 16 << 20
_INDEX, _SEAL = "model.json", "sha256.json"


class ModelFileError(AtlasError):
    """A file is no model, or cannot be trusted to be the one that was written."""


def pack(model: FittedModel) -> bytes:
    """One that `Analysis.shareable` gave. The same model always gives the same bytes."""
    if model.training.card is None or model.training.patient_ids:
        raise ValueError("only a shareable model may be packed")
    content, digests = io.BytesIO(), {}
    with zipfile.ZipFile(content, "w") as archive:

        def write(name: str, body: bytes) -> str:
            archive.writestr(zipfile.ZipInfo(name), body, zipfile.ZIP_DEFLATED)  # with no date
            digests[name] = _digest(body)
            return name

        def keep(array: np.ndarray) -> str:
            np.save(body := io.BytesIO(), array, allow_pickle=False)
            return write(f"arrays/{len(archive.filelist)}.npy", body.getvalue())

        index = {"format": FORMAT, "version": FORMAT_VERSION, "analysis": analysis_of(model).name}
        text = msgspec.json.encode(index | {"model": flattened(model, keep)})
        write(_INDEX, msgspec.json.format(text, indent=1))
        write(_SEAL, msgspec.json.encode(_seal(digests)))
        _check_size(_members(archive), "The model's file")
    _check_length(content.tell(), "The model's file")
    return content.getvalue()


def unpack(content: bytes, name: str = "The file") -> FittedModel:
    """Raises `ModelFileError`, which names the cause, for anything but a whole model file."""
    _check_length(len(content), name)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _model_in(archive, name)
    except ModelFileError:
        raise
    except zipfile.BadZipFile as error:
        cause = error if zipfile.is_zipfile(io.BytesIO(content)) else "its end is missing"
        raise (damaged(name, cause) if content.startswith(b"PK") else _no_model(name)) from None
    except Exception as error:  # zlib, numpy and pandas each have their own ways to fail
        raise damaged(name, error) from None


def is_model_file(path: Path) -> bool:
    """By its layout alone, so a damaged or newer one may count."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _SEAL in _members(archive)
    except zipfile.BadZipFile:
        return False


def damaged(name: str, cause: object) -> ModelFileError:
    return ModelFileError(f"{name} is damaged ({cause!s:.150}). Ask for a new copy.")


def _model_in(archive: zipfile.ZipFile, name: str) -> FittedModel:
    unread, digests = _members(archive), {}
    if _INDEX not in unread:
        raise _no_model(name)
    _check_size(unread, name)

    def read(member: str) -> bytes:
        if member not in unread:  # or a small file could name one large array many times
            raise ValueError(f"{member} is missing")
        # Given a size, `read` unpacks no more than that, whatever the member really holds.
        with archive.open(info := unread.pop(member)) as file:
            body = file.read(info.file_size + 1)
        digests[member] = _digest(body)
        return body

    def array(member: str) -> np.ndarray:
        found = np.lib.format.read_array(io.BytesIO(read(member)), allow_pickle=False)
        if found.dtype.kind not in NUMERIC:
            raise ValueError("an array holds no numbers")
        return found

    index: Any = msgspec.json.decode(read(_INDEX))
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise _no_model(name)
    if index["version"] > FORMAT_VERSION or index["analysis"] not in ANALYSES:
        raise ModelFileError(f"{name} is from a newer Sepsis Atlas. Upgrade this one to use it.")
    model: FittedModel = built(analysis_named(index["analysis"]).Model, index["model"], array)
    # The zip's own checks pass once someone has edited a part and zipped it again.
    if _seal(digests) != msgspec.json.decode(read(_SEAL)):
        raise ValueError("it was changed after it was written")
    if model.training.card is None:
        raise ValueError("it does not say what it was fitted on")
    return model


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their path from `model.json`, which is in a folder if someone zipped the file again."""
    members = {one.filename.replace("\\", "/"): one for one in archive.infolist()}
    indexes = [path for path in members if path.rpartition("/")[2] == _INDEX]
    if len(indexes) != 1:
        return {}
    folder = indexes[0].removesuffix(_INDEX)
    return {path[len(folder) :]: one for path, one in members.items() if path.startswith(folder)}


def _digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


def _seal(digests: dict[str, str]) -> dict[str, str]:
    """Of the members' digests, in the order of their paths."""
    return {"sha256": _digest("".join(digests[path] for path in sorted(digests)).encode())}


def _check_length(length: int, name: str) -> None:
    if length > MOST_BYTES:
        raise ModelFileError(f"{name} is over {MOST_BYTES >> 20} MB, the limit for a model.")


def _check_size(members: dict[str, zipfile.ZipInfo], name: str) -> None:
    parts = members.values()
    if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in parts):
        raise ValueError("it was zipped again by a method other than Deflate")
    text = max(one.file_size for path, one in members.items() if path in (_INDEX, _SEAL))
    if sum(one.file_size for one in parts) > MOST_UNPACKED_BYTES or text > _MOST_JSON_BYTES:
        raise ModelFileError(
            f"{name} unpacks to over {MOST_UNPACKED_BYTES >> 20} MB, or to over "
            f"{_MOST_JSON_BYTES >> 20} MB of JSON, the limits for a model."
        )


def _no_model(name: str) -> ModelFileError:
    return ModelFileError(
        f"{name} is not a Sepsis Atlas model file, which is a zip with one {_INDEX} in it. "
        "`model export` writes one."
    )
