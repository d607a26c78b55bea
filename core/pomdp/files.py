"""Models as NumPy archives, and as text in Cassandra's .pomdp format."""

import math
import re
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from ..errors import AtlasError
from .bound import informed_bound
from .model import MOST_NUMBERS, Pomdp
from .solver import solve
from .text import read_text_model

ARRAYS = ("transition", "observation", "reward", "start", "discount")


def solve_file(path: Path | str) -> dict[str, object]:
    """Read a model and solve it: what `sepsis-atlas solve` prints.

    Parameters
    ----------
    path
        As for `read_model`.

    Returns
    -------
    `value` and `upper_bound` at the start belief, the `seconds` and `bound_seconds` that each
    took, and the `alpha` vectors with their `actions`.
    """
    model = read_model(path)
    began = time.perf_counter()
    solution = solve(model)
    solved = time.perf_counter()
    bound = max(solution.value, min(solution.upper_bound, informed_bound(model)))
    return {
        "value": solution.value,
        "upper_bound": bound,
        "seconds": solved - began,
        "bound_seconds": time.perf_counter() - solved,
        "alpha": solution.alpha.tolist(),
        "actions": solution.actions.tolist(),
    }


def read_model(path: Path | str) -> Pomdp:
    """Read a model from a file.

    Parameters
    ----------
    path
        Cassandra's text if the name ends in .pomdp or .txt, and otherwise a NumPy archive.

    Raises
    ------
    AtlasError
        If it cannot be read or holds no valid model. The message names the file.
    """
    read = read_text_model if Path(path).suffix.lower() in (".pomdp", ".txt") else _read_archive
    try:
        return read(Path(path))
    except AtlasError as error:
        raise AtlasError(f"{path}: {error}") from None
    except OSError as error:
        raise AtlasError(f"{path}: cannot be read ({error.strerror or error}).") from None


def _read_archive(path: Path) -> Pomdp:
    try:
        with zipfile.ZipFile(path) as archive:
            return Pomdp.of(*(_array(archive, name) for name in ARRAYS))
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        raise AtlasError(
            f"is not a whole NumPy .npz archive ({error}), nor named .pomdp."
        ) from None


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    if f"{name}.npy" not in archive.namelist():
        raise AtlasError(f"The array {name!r} is missing. A model needs {', '.join(ARRAYS)}.")
    with archive.open(f"{name}.npy") as member:
        # The header is checked first, since a small archive may declare a vast array.
        first_version = npy.read_magic(member) == (1, 0)
        header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, kind = header(member)
        if kind.kind not in "biuf":
            raise AtlasError(f"The {name} is not a number: it must hold real numbers only.")
        if math.prod(shape) > MOST_NUMBERS:
            raise AtlasError(f"The {name} holds more than {MOST_NUMBERS:,} numbers, the limit.")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def pomdp_text(model: Pomdp) -> str:
    """The model as pomdp-solve, SARSOP and their like read it."""
    return "\n".join(_lines(model)) + "\n"


def _lines(model: Pomdp) -> Iterator[str]:
    count, size = model.reward.shape
    states, actions = _words(model.state_names, "s", size), _words(model.action_names, "a", count)
    yield f"discount: {_row([model.discount])}"
    yield "values: reward"
    yield f"states: {' '.join(states)}"
    yield f"actions: {' '.join(actions)}"
    yield f"observations: {model.observation.shape[2]}"
    yield f"start: {_row(model.start)}"
    for action, moves in zip(actions, model.transition, strict=True):
        yield f"\nT: {action}"
        yield from map(_row, moves)
    shared = len(model.observation) == 1
    for action, channel in [("*", 0)] if shared else zip(actions, model.channel, strict=True):
        yield f"\nO: {action}"
        yield from map(_row, model.observation[channel])
    yield ""
    for action, rewards in zip(actions, model.reward, strict=True):
        for state, reward in zip(states, rewards, strict=True):
            yield f"R: {action} : {state} : * : * {_row([reward])}"


def _words(names: tuple[str, ...], letter: str, count: int) -> list[str]:
    """Names in the format's alphabet; the number keeps them apart and clear of its keywords."""
    spelt = [re.sub("[^a-z0-9]+", "-", name.lower()).strip("-") for name in names] or [""] * count
    return [f"{letter}{number}-{name}".rstrip("-") for number, name in enumerate(spelt)]


def _row(numbers: Iterable[float]) -> str:
    # The format's grammar has no exponents.
    return " ".join(np.format_float_positional(number, trim="0") for number in numbers)
