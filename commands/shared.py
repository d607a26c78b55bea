"""What every group of commands needs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from core.errors import AtlasError
from core.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from core.analyses.interface import AnyAnalysis, FittedModel
    from core.store.workspace import Workspace


def group(about: str) -> typer.Typer:
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # they would print variables, which hold patient data
    )


def open_workspace() -> "Workspace":
    from core.store.workspace import Workspace

    return Workspace()


def print_table(table: "pd.DataFrame", header: bool = True) -> None:
    from core.export import csv_bytes

    sys.stdout.buffer.write(csv_bytes(table, header))


def pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise AtlasError(f"{option} takes NAME=VALUE, not {text!r}.")
    return dict(text.split("=", 1) for text in texts or ())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from tqdm import tqdm

    layout = "{desc:<32.32} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(total=1.0, bar_format=layout, delay=1, leave=False, disable=None) as bar:

        def advance(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(share, 1.0) - bar.n)

        yield advance


def confirm(situation: str, question: str, option: str) -> None:
    if not sys.stdin.isatty():
        raise AtlasError(f"{situation} {question} Then add {option}.")
    typer.confirm(f"{situation} {question}", abort=True, err=True)


def model_for(analysis: "AnyAnalysis", using: str, progress: Progress) -> "FittedModel":
    """What `--using` names. A file comes last, so that none can stand in for a cohort."""
    from core.model_files import read_model
    from core.models.sharing import UnknownModelError, as_model_of, model_named

    try:
        return model_named(open_workspace(), analysis, using, progress)
    except UnknownModelError:
        if not Path(using).exists():
            raise AtlasError(f"No cohort, model or file is named {using!r}.") from None
    return as_model_of(analysis, read_model(Path(using)))
