"""The card of a model, from the records that it was fitted on."""

from collections.abc import Callable

from ..analyses.evidence import Card, Evaluation
from ..errors import MissingDataError
from ..features.case_mix import FEWEST_PATIENTS, Trait, case_mix, roster_of
from ..records import Records


def card_for(
    title: str,
    data: Records,
    evaluate: Callable[[], Evaluation[object]] | None = None,
    mix: tuple[Trait, ...] | None = None,
) -> Card:
    """Without an evaluation, or if the records are too few for one, the card says so.

    `mix` is the data's `case_mix`, if that is at hand.
    """
    rosters, mix = (roster_of(data),), case_mix(data) if mix is None else mix
    if evaluate is None:
        return Card(title, rosters, mix, "It was not evaluated on held-out patients.")
    try:
        evaluation = evaluate()
    except MissingDataError as error:
        return Card(title, rosters, mix, f"It could not be evaluated. {error}")
    figures = tuple(one for one in evaluation.figures if one.model.n >= FEWEST_PATIENTS)
    return Card(
        title, rosters, mix, evaluation.verdict, evaluation.method, figures, evaluation.limits
    )
