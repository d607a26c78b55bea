"""A column of text that holds each distinct cell once, so that each is parsed once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i reads `texts[codes[i]]`. An empty cell is the empty text."""

    codes: np.ndarray
    texts: pa.Array

    @classmethod
    def of(cls, cells: Iterable[str]) -> Cells:
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells], "int32")
        return cls(codes, pa.array(list(seen), pa.string()))

    @classmethod
    def repeated(cls, text: str, size: int) -> Cells:
        return cls(np.broadcast_to(np.int32(0), size), pa.array([text], pa.string()))

    @classmethod
    def stacked(cls, parts: Sequence[Cells]) -> Cells:
        if len(parts) == 1:
            return parts[0]
        if all(len(part.texts) == 1 and part.distinct == parts[0].distinct for part in parts):
            return cls.repeated(parts[0].distinct[0], sum(map(len, parts)))
        codes, texts = _recoded(parts)
        return cls(np.concatenate(codes), texts)

    @classmethod
    def merged(cls, codes: np.ndarray, texts: pa.Array) -> Cells:
        """From texts that may repeat."""
        encoded = texts.dictionary_encode()
        if len(encoded.dictionary) == len(texts):
            return cls(codes, texts)
        return cls(encoded.indices.to_numpy().take(codes), encoded.dictionary)

    @classmethod
    def from_categorical(cls, column: pd.Categorical) -> Cells:
        texts = pa.array(["", *column.categories.tolist()], pa.string())
        if len(texts) == 1:
            return cls.repeated("", len(column))
        return cls(column.codes.astype("int32") + 1, texts)

    def __reduce__(self) -> tuple[Any, ...]:
        if len(self.texts) == 1:
            return Cells.repeated, (self.distinct[0], len(self))
        return Cells, (self.codes, self.texts)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.texts[int(self.codes[row])].as_py()

    @cached_property
    def distinct(self) -> list[str]:
        return self.texts.to_pylist()

    @cached_property
    def filled(self) -> np.ndarray:
        return self.codes != self.texts.index("").as_py()

    @property
    def blank(self) -> bool:
        """A quick yes for a column that is absent or empty throughout."""
        return len(self.texts) == 1 and self.distinct == [""]

    def take(self, rows: np.ndarray | slice) -> Cells:
        if isinstance(rows, slice):
            return Cells(self.codes[rows], self.texts)
        if len(self.texts) != 1:
            codes = self.codes[rows] if rows.dtype == bool else self.codes.take(rows)
            return Cells(codes, self.texts)
        # Most optional columns are empty throughout, and then take neither memory nor time.
        size = int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)
        return Cells(np.broadcast_to(np.int32(0), size), self.texts)

    def compact(self) -> Cells:
        """Without the texts that no row uses."""
        if len(self.texts) == 1 and len(self):
            return self
        used = np.bincount(self.codes, minlength=len(self.texts)) > 0
        if used.all():
            return self
        return Cells((np.cumsum(used, dtype="int32") - 1).take(self.codes), self.texts.filter(used))

    def each(self, read: Callable[[str], Any], dtype: Any) -> np.ndarray:
        """`read` of every row."""
        answers = np.array([read(text) for text in self.distinct], dtype)
        if answers.dtype == bool and answers.ndim == 1 and not answers.any():
            return np.zeros(len(self), bool)
        return answers.repeat(len(self), 0) if len(answers) == 1 else answers.take(self.codes, 0)

    def reworded(self, reword: Callable[[str], str]) -> Cells:
        return Cells.of(map(reword, self.distinct)).take(self.codes)

    def paired(self, other: Cells) -> tuple[np.ndarray, list[tuple[str, str]]]:
        """The distinct pairs of this column and another, and each row's place among them."""
        if len(other.texts) == 1:
            used = self.compact()
            return used.codes, [(text, other.distinct[0]) for text in used.distinct]
        width = max(len(other.texts), 1)
        codes, keys = pd.factorize(self.codes.astype("int64") * width + other.codes)
        mine, theirs = self.distinct, other.distinct
        return codes, [(mine[key // width], theirs[key % width]) for key in keys.tolist()]

    def where(self, chosen: np.ndarray, other: Cells) -> Cells:
        """These cells where chosen, and the other column's elsewhere."""
        if chosen.all() or not chosen.any():
            return self if chosen.all() else other
        codes, texts = _recoded([self, other])
        return Cells(np.where(chosen, *codes), texts)

    def replaced(self, chosen: np.ndarray, new: Cells) -> Cells:
        """With the new cells, one for each chosen row."""
        if len(self.texts) == len(new.texts) == 1 and self.distinct == new.distinct:
            return self
        (codes, theirs), texts = _recoded([self, new])
        codes = codes.copy()
        codes[chosen] = theirs
        return Cells(codes, texts)

    def counted(self) -> Counter[str]:
        """How many rows have each text."""
        counts = zip(self.distinct, np.bincount(self.codes).tolist(), strict=False)
        return Counter({text: count for text, count in counts if count})

    def strings(self) -> np.ndarray:
        return np.array(self.distinct, object)[self.codes]

    def categorical(self) -> pd.Categorical:
        """With empty cells missing."""
        codes, texts = self.codes, self.texts
        empty = texts.index("").as_py()
        if empty >= 0:
            places = np.arange(len(texts) - 1, dtype=np.min_scalar_type(-len(texts)))
            codes = np.insert(places, empty, -1).take(codes)
            texts = pa.concat_arrays([texts[:empty], texts[empty + 1 :]])
        return pd.Categorical.from_codes(codes, pd.Index(texts, dtype="str"), validate=False)


def _recoded(parts: Sequence[Cells]) -> tuple[list[np.ndarray], pa.Array]:
    """The codes of each part, into texts that they share."""
    encoded = pa.concat_arrays([part.texts for part in parts]).dictionary_encode()
    places, start, codes = encoded.indices.to_numpy(), 0, []
    for part in parts:
        own, start = places[start : start + len(part.texts)], start + len(part.texts)
        if len(own) == 1:
            codes.append(np.broadcast_to(own[0], len(part)))
        else:
            codes.append(part.codes if (own == np.arange(len(own))).all() else own.take(part.codes))
    return codes, encoded.dictionary
