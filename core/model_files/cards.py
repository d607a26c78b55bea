"""The card of a model, from the records that it was fitted on."""

from ..analyses.interface import Card, Evaluation
from ..features.case_mix import FEWEST_PATIENTS, case_mix, roster_of
from ..records import Dataset

NOT_EVALUATED = "It was not evaluated on held-out patients."


def card_for(
    title: str, data: Dataset, evaluation: Evaluation[object] | str = NOT_EVALUATED
) -> Card:
    """`evaluation` may be a sentence that says why there is none."""
    rosters, mix = (roster_of(data),), case_mix(data)
    if isinstance(evaluation, str):
        return Card(title, rosters, mix, evaluation)
    figures = tuple(one for one in evaluation.figures if one.model.n >= FEWEST_PATIENTS)
    return Card(
        title, rosters, mix, evaluation.verdict, evaluation.method, figures, evaluation.limits
    )
