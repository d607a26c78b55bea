"""The zip: `model.json`, and an `.npy` file for each array that it names."""

from __future__ import annotations

import io
import zipfile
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
_INDEX = "model.json"


class ModelFileError(AtlasError):
    """A file is no model, or cannot be trusted to be the one that was written."""


def pack(model: FittedModel) -> bytes:
    """One that `Analysis.shareable` gave. The same model always gives the same bytes."""
    if model.training.card is None or model.training.patient_ids:
        raise ValueError("only a shareable model may be packed")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:

        def write(name: str, body: bytes) -> str:
            archive.writestr(zipfile.ZipInfo(name), body, zipfile.ZIP_DEFLATED)  # with no date
            return name

        def keep(array: np.ndarray) -> str:
            np.save(body := io.BytesIO(), array, allow_pickle=False)
            return write(f"arrays/{len(archive.filelist)}.npy", body.getvalue())

        index = {"format": FORMAT, "version": FORMAT_VERSION, "analysis": analysis_of(model).name}
        text = msgspec.json.encode(index | {"model": flattened(model, keep)})
        write(_INDEX, msgspec.json.format(text, indent=1))
        _check_size(archive, "The model's file")
    _check_length(content.tell(), "The model's file")
    return content.getvalue()


def unpack(content: bytes, name: str = "The file") -> FittedModel:
    """Raises `ModelFileError`, which names the cause, for anything but a whole model file."""
    _check_length(len(content), name)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive, name)
            return _model_in(archive, name)
    except ModelFileError:
        raise
    except zipfile.BadZipFile as error:
        whole = content.startswith(b"PK")
        raise (damaged(name, error) if whole else _no_model(name)) from None
    except Exception as error:  # zlib, numpy and pandas each have their own ways to fail
        raise damaged(name, error) from None


def damaged(name: str, cause: object) -> ModelFileError:
    return ModelFileError(f"{name} is damaged ({cause!s:.150}). Ask for a new copy.")


def _model_in(archive: zipfile.ZipFile, name: str) -> FittedModel:
    unread = set(archive.namelist())
    index: Any = _INDEX in unread and msgspec.json.decode(_read(archive, _INDEX))
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise _no_model(name)
    if index["version"] > FORMAT_VERSION or index["analysis"] not in ANALYSES:
        raise ModelFileError(f"{name} is from a newer Sepsis Atlas. Upgrade this one to use it.")

    def array(member: str) -> np.ndarray:
        if member not in unread:  # or a small file could name one large array many times
            raise ValueError("an array is missing")
        unread.remove(member)
        found = np.lib.format.read_array(io.BytesIO(_read(archive, member)), allow_pickle=False)
        if found.dtype.kind not in NUMERIC:
            raise ValueError("an array holds no numbers")
        return found

    model: FittedModel = built(analysis_named(index["analysis"]).Model, index["model"], array)
    if model.training.card is None:
        raise ValueError("it does not say what it was fitted on")
    return model


def _read(archive: zipfile.ZipFile, member: str) -> bytes:
    """Given a size, `read` unpacks no more than that, whatever the member really holds."""
    with archive.open(member) as file:
        return file.read(archive.getinfo(member).file_size + 1)


def _check_length(length: int, name: str) -> None:
    if length > MOST_BYTES:
        raise ModelFileError(f"{name} is over {MOST_BYTES >> 20} MB, the limit for a model.")


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    members = archive.infolist()
    if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
        raise _no_model(name)
    text = sum(one.file_size for one in members if one.filename == _INDEX)
    if sum(one.file_size for one in members) > MOST_UNPACKED_BYTES or text > _MOST_JSON_BYTES:
        raise ModelFileError(
            f"{name} unpacks to over {MOST_UNPACKED_BYTES >> 20} MB, or to over "
            f"{_MOST_JSON_BYTES >> 20} MB of JSON, the limits for a model."
        )


def _no_model(name: str) -> ModelFileError:
    return ModelFileError(f"{name} is not a Sepsis Atlas model file. `model export` writes one.")
