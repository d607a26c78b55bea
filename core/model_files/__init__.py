"""A model as one zip of JSON and arrays, which holds no patient and runs no code."""

from .archive import MOST_BYTES, ModelFileError, pack, unpack
from .cards import card_for
from .outside import checked, read_model, write_model

__all__ = [
    "MOST_BYTES",
    "ModelFileError",
    "card_for",
    "checked",
    "pack",
    "read_model",
    "unpack",
    "write_model",
]
