"""The comparison as one HTML file, which asks nothing of any server."""

from pathlib import Path

from core.analyses.livemap import Comparison
from core.exhibits import render

from ...graph import CONFIG, Figure
from .sections import basis, group_lines, sections


def report_html(found: Comparison, cohort: str) -> str:
    from plotly.io import to_html
    from plotly.offline import get_plotlyjs

    def plot(figure: Figure) -> str:
        """Plotly escapes the text that it is given."""
        options = {"full_html": False, "include_plotlyjs": False, "validate": False}
        return to_html(figure, dict(CONFIG), default_height=320, **options)

    return render(
        Path(__file__).with_name("report.html"),
        title=" and ".join(group.name for group in found.design.groups),
        cohort=cohort,
        simulated=found.training.simulated,
        verdict=found.verdict,
        groups=group_lines(found),
        sections=sections(found),
        basis=basis(found),
        plot=plot,
        plotly=get_plotlyjs(),
    )
