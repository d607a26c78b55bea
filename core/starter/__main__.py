"""Rebuilds the starter models: `python -m sepsis_atlas.core.starter FOLDER`."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..analyses.registry import analysis_named
from ..features.case_mix import roster_of
from ..model_files import card_for, write_model
from ..records import Cohort
from ..sources.reading import read
from . import FOLDER, STARTERS

SOURCES = ("eicu-demo", "mimic-iv-demo")
TITLE = "the open eICU and MIMIC-IV demos"
LIMIT = (
    "Its patients were adults in US hospitals, from 2008 to 2019. The form of the model was "
    "settled with the same data in view, so expect lower figures elsewhere."
)


def rebuild(data: Path) -> None:
    sources = [read(data / name) for name in SOURCES]
    cohort = Cohort.joined([one for one in sources if isinstance(one, Cohort)])
    for analysis in map(analysis_named, STARTERS):
        card = card_for(TITLE, cohort, partial(analysis.evaluate, cohort))
        card = replace(
            card,
            rosters=tuple(map(roster_of, sources)),
            limits=(LIMIT, *card.limits),
            notice=(FOLDER / "NOTICE").read_text(),
        )
        write_model(analysis.shareable(analysis.fit(cohort), card), FOLDER / f"{analysis.name}.zip")
        print(f"{analysis.name}: {card.verdict}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"It holds {' and '.join(SOURCES)}.")
    rebuild(parser.parse_args().folder)
