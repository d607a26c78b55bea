"""What every group of commands needs."""

import sys
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    import pandas as pd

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
