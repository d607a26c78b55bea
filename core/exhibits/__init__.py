"""Titled tables and charts, and a report of them as one HTML file that asks for nothing else."""

import re
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import AtlasError
from .charts import COLOURS, Chart, Series, ticks

__all__ = ["COLOURS", "Chart", "Exhibit", "Series", "render", "write_html"]

Content = Chart | pd.DataFrame | None


@dataclass(frozen=True, eq=False)
class Exhibit:
    key: str
    title: str
    content: Content | dict[str, Any]
    """A table holds text and whole numbers, ready to show. A dict is a page's own figure."""
    note: str


def render(template: Path, **values: object) -> str:
    """Fill a template that extends page.html. In it, `markup` writes a table or a chart."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    draw = partial(templates.get_template("chart.svg").render, ticks=ticks, colours=COLOURS)

    def markup(content: Content) -> str:
        if isinstance(content, pd.DataFrame):
            table = content.to_html(index=False, border=0)  # which escapes its text
            return re.sub(
                r"(?<=\d) to (?=[−\d])", "\u00a0to\u00a0", table
            )  # an interval stays whole
        return draw(chart=content) if content else ""

    today = date.today().isoformat()
    return templates.get_template(template.name).render(values, today=today, markup=markup)


def write_html(path: Path, html: str) -> None:
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise AtlasError(f"{path} cannot be written: {error.strerror}.") from None
