"""Each model fitted on one open source, sent through a model file, and tested on the others."""

from collections.abc import Iterator
from contextlib import suppress

from core.analyses.interface import AnyAnalysis, FittedModel
from core.analyses.registry import ANALYSES, analysis_named
from core.errors import MissingDataError
from core.model_files import card_for, pack, unpack
from core.records import Dataset
from core.sources.reading import read
from core.stats.estimate import estimate_text
from core.validation.external import standing_of
from core.validation.measures import tested

from .harness import Measurement, data_folder

_SOURCES = {
    "eICU demo": "eicu-demo",
    "MIMIC-IV demo": "mimic-iv-demo",
    "MIMIC-III demo": "mimic-iii-demo",
    "Challenge 2012 set a": "challenge-2012/set-a.zip",
}
_HOMES = {"eICU demo": tuple(ANALYSES), "Challenge 2012 set a": ("livemap", "family")}
"""The MIMIC demos are too small to fit on, and the Challenge records no drug."""
_SETTINGS = {"family": {"horizon": "hospital"}}
"""The one outcome that all four sources record."""


def accuracy() -> Iterator[Measurement]:
    """A source is left out where it has too few events to test a model, or does not record them."""
    cohorts = {title: read(data_folder() / path) for title, path in _SOURCES.items()}
    cards = {title: card_for(title, cohorts[title]) for title in _HOMES}
    for analysis in map(analysis_named, ANALYSES):
        settings = analysis.Settings().changed(_SETTINGS.get(analysis.name, {}))
        for home in (title for title, names in _HOMES.items() if analysis.name in names):
            fitted = analysis.shareable(analysis.fit(cohorts[home], settings), cards[home])
            model = unpack(pack(fitted), home)
            for away in (title for title in cohorts if title != home):
                with suppress(MissingDataError):
                    yield from _leading(analysis, model, cohorts[away], f"{home} to {away}")


def _leading(
    analysis: AnyAnalysis, model: FittedModel, cohort: Dataset, journey: str
) -> Iterator[Measurement]:
    for claims in analysis.claims(model, cohort)[:1]:
        found = tested(claims, None)
        if found.gain:
            first, *rest = found.figures
            levels = [f"{f.name.rpartition(': ')[2]} {estimate_text(f.model)}" for f in rest[:2]]
            beside = [standing_of(found)[1].partition("the model is ")[2].rstrip("."), *levels]
            name = f"{ANALYSES[analysis.name]}. {first.name}"
            yield Measurement(
                name, "Python", journey, first.model.value, "", beside="; ".join(beside)
            )
