"""The comparison as one HTML file, which asks nothing of any server."""

from datetime import date
from pathlib import Path

import jinja2
import pandas as pd

from core.analyses.livemap import Comparison

from ...graph import CONFIG, Figure
from ...theme import FONT
from .sections import basis, group_lines, sections


def report_html(found: Comparison, cohort: str) -> str:
    from plotly.io import to_html
    from plotly.offline import get_plotlyjs

    def body(content: Figure | pd.DataFrame | None) -> str:
        """Both libraries escape the text that they are given."""
        if isinstance(content, pd.DataFrame):
            return content.to_html(index=False, border=0, justify="left")
        if content is None:
            return ""
        options = {"full_html": False, "include_plotlyjs": False, "validate": False}
        return to_html(content, dict(CONFIG), default_height=320, **options)

    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        found=found,
        cohort=cohort,
        today=date.today().isoformat(),
        groups=group_lines(found),
        sections=sections(found),
        basis=basis(found),
        body=body,
        font=FONT,
        plotly=get_plotlyjs(),
    )
