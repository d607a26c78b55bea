"""States, beliefs and choices in a clinician's words, and the states' colours."""

import numpy as np
from dash import html

from core.analyses.policy import CANNOT_RANK, Dynamics, Policy, Scenario, StayTrack

from ..numbers import number, percent
from ..theme import BETTER, INK

STATE_COLOURS = (
    *(BETTER, "#c3ccd6", "#8fb6d9", "#2b7bc4"),
    *("#f2d57e", "#e6b13c", "#cc79a7", "#e07b28", "#b5301c", INK),
)
"""Cool without infection, warm with it."""
TOO_FEW = "too few patients"
_SIRS_WORDS = ("under 2 criteria", "too few vitals to tell", "2 or more criteria")


def belief_percent(share: float) -> str:
    """A belief is never certain, whatever the arithmetic says."""
    return percent(min(max(share, 0.001), 0.999))


def belief_sentence(track: StayTrack, hour: int) -> str:
    """Worded so that nobody takes the model's state for a diagnosis."""
    dynamics, belief = track.model.dynamics, track.beliefs[hour]
    hypotension, sirs = divmod(track.signs.presentation[hour], len(_SIRS_WORDS))
    signs = _SIRS_WORDS[sirs] + ", lasting low pressure or a vasopressor" * hypotension
    infection = f"belief in infection {belief_percent(track.infection[hour])}"
    if not dynamics.knows_infection and track.infection[hour] < 0.5:
        infection = "infection cannot be judged in this cohort"
    elif not track.signs.workup[hour] and track.infection[hour] < 0.5:
        infection = "with no culture or antibiotic on record, it cannot judge infection"
    name = dynamics.framing.state_names[belief.argmax()]
    return f"The model's state (by SIRS, not Sepsis-3) is “{name}”: {signs}; {infection}."


def choice_sentence(
    policy: Policy, belief: np.ndarray, suspected: bool, unwell: bool
) -> list[str | html.Strong]:
    choice = policy.advise(belief[None], np.array([suspected]), np.array([unwell])).iloc[0]
    if choice.why_unranked:
        return [html.Strong(f"{CANNOT_RANK}: "), f"{choice.why_unranked}."]
    name = choice.action
    basis = f"{choice.support:.0f} patients; no other action has enough"
    if np.isfinite(choice.stability):
        basis = f"{choice.support:.0f} patients; first in {percent(choice.stability)} of resamples"
    if choice.untreated:
        return [f"“None” is listed first ({basis}), but records cannot show whether to treat."]
    if choice.stands_out:
        return [html.Strong(f"{name.capitalize()} ranks first"), f" ({basis})."]
    return [html.Strong("No action stands out."), f" Listed first: {name} ({basis})."]


def number_labels(dynamics: Dynamics) -> list[str]:
    """One for each of `Scenario.numbers`."""
    costs = [f"Cost of {drug}" for drug in dynamics.framing.regimens.priced]
    return [*dynamics.framing.state_names, "Discount", *costs]


def amount(value: float) -> str:
    return number(value) if value == round(value) else f"{value:,g}".replace("-", "−")


def differences(policy: Policy, reference: Scenario, name: str) -> str:
    drugs = policy.dynamics.framing.regimens.priced
    pairs = zip(policy.scenario.numbers(drugs), reference.numbers(drugs), strict=True)
    changed = [
        f"{label} {amount(now)} (was {amount(was)})"
        for label, (now, was) in zip(number_labels(policy.dynamics), pairs, strict=True)
        if now != was
    ]
    solution = policy.solution
    worth = (
        f"Value at hour 0: {number(solution.value)}; "
        f"no policy can exceed {number(solution.upper_bound)}."
    )
    if not changed:
        return f"The same as “{name}”. {worth}"
    return f"Differs from “{name}”: {'; '.join(changed)}. {worth}"
