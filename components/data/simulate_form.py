"""Adding a simulated cohort, to try a page that the real data cannot feed."""

from dash import dcc, html

from components.frame import card, field
from components.job import JobWidget

SIMULATE = JobWidget("simulate", per_cohort=False)
KINDS = {"stays": "ICU stays", "trial": "A two-arm trial", "proteomes": "Proteomes"}
SIZES = (100, 1000, 2000, 5000)


def simulate_card() -> html.Section:
    sizes = [{"label": f"{size:,}", "value": size} for size in SIZES]
    controls = [
        field("Kind", dcc.RadioItems(KINDS, "stays", id="simulate-kind", inline=True)),
        field("Patients", dcc.RadioItems(sizes, 1000, id="simulate-size", inline=True)),
        SIMULATE.layout("Simulate", primary=False),
    ]
    return card(
        "Add a simulated cohort",
        html.Div(controls, className="form-row simulate-form"),
        note="For trying a page that your own data cannot feed.",
    )
