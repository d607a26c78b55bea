"""The comparison's content, which the page and the report each lay out in their own way."""

import numpy as np
import pandas as pd

from core.analyses.livemap import Comparison, Course, DrugTarget, Exits
from core.exhibits import Exhibit
from core.stats.verdict import p_text

from ...numbers import estimate_text, number, percent
from ..words import feature_list
from . import figures

Section = tuple[str, list[list[Exhibit]]]
"""A heading, and rows of exhibits."""


def sections(found: Comparison) -> list[Section]:
    shown = [
        ("Distance by day", _by_day(found)),
        ("Balance on day 1", _balance(found)),
        ("Exits", _exits(found)),
    ]
    if own := [_course(found, at, one) for at, one in enumerate(found.courses)]:
        rows = [own[first : first + 2] for first in range(0, len(own), 2)]
        shown.insert(1, ("The study's own variables", rows))
    drugs = [_target(found, at, target) for at, target in enumerate(found.targets)]
    return [*shown, ("Drug monitoring", drugs)] if drugs else shown


def group_lines(found: Comparison) -> list[str]:
    return [
        f"{group.name} ({group.definition}): {size:,} patients, of whom "
        f"{round(deaths.value * size):,} died by day {found.outcome.days}, "
        f"{estimate_text(deaths, percent=True)}."
        for group, size, deaths in zip(
            found.design.groups, found.sizes, found.outcome.deaths, strict=True
        )
    ]


def basis(found: Comparison) -> list[str]:
    allocation = ["The arms are taken as randomised, which the data cannot show."]
    return [
        *(allocation if found.design.groups_randomised else []),
        "Survivors are ranked by their mean daily distance, with days after leaving alive counted "
        "as zero. Those who died come last, the earliest worst. The test is Mann-Whitney, and "
        "intervals are 95%, from resampling patients.",
        *found.limits,
        f"The map is blind to treatments and to the groups. {found.training.summary}",
        f"Its features: {feature_list(found.features, found.own)}.",
    ]


def _names(found: Comparison) -> list[str]:
    return [group.name for group in found.design.groups]


def _by_day(found: Comparison) -> list[list[Exhibit]]:
    states = {"in_icu": "In the ICU", "left_alive": "Left alive", "dead": "Dead"}
    if found.by_day.no_data.any():
        states["no_data"] = "No data"
    days = found.by_day.sort_values("day", kind="stable")
    return [
        [
            Exhibit(
                "chance",
                "Who is ahead, with death ranked worst",
                figures.win_probability(found),
                "Over all pairs of one patient from each group. Leaving alive ranks best, then the "
                "smaller distance, and death worst. 50% is no difference.",
            ),
            Exhibit(
                "median",
                "Median distance, with death ranked worst",
                figures.median_distance(found),
                "Everyone counts every day: those who left alive keep their last distance. The "
                "dotted line is the edge of the reference zone. Life support moves no one out of "
                "it here, since a group's treatment may set it.",
            ),
            Exhibit(
                "sum",
                "Summed distance, as first published",
                figures.summed_distance(found),
                "Over those in the ICU that day. It grows with the size of a group and falls when "
                "patients die or leave, so lower is not better.",
            ),
        ],
        [
            Exhibit(
                "counts",
                "Head counts",
                figures.labelled(found, days, day="Day", **states),
                "At the end of each day.",
            ),
            Exhibit(
                "trajectories",
                "Sampled trajectories",
                figures.trajectories(found),
                "Up to eight patients of each group, drawn at random. A cross marks one who died.",
            ),
        ],
    ]


def _course(found: Comparison, at: int, one: Course) -> Exhibit:
    names, label, chance = _names(found), one.variable.label, one.lower_probability
    measured = " and ".join(
        f"{n:,} of {of:,}" for n, of in zip(one.measured, found.sizes, strict=True)
    )
    if np.isnan(one.p_value):
        claim = "Too few were measured to compare"
    else:
        claim = "No clear difference" if one.lower is None else f"Lower in {names[one.lower]}"
        corrected = f", corrected for {len(found.courses)} variables" * (len(found.courses) > 1)
        claim += (
            f". The patient from {names[1]} has the lower {label} in "
            f"{estimate_text(chance, percent=True)} of pairs ({p_text(one.p_value)}{corrected})"
        )
    note = (
        f"{claim}. It counts only the {measured} patients measured after hour 0, so a group can "
        "look better by losing its sickest. Medians and quartiles of each day's last value; day 0 "
        "is the last by hour 0."
    )
    figure = figures.course(found, one) if len(one.by_day) else None
    return Exhibit(f"own-{at}", f"{label} by day", figure, note)


def _balance(found: Comparison) -> list[list[Exhibit]]:
    balance, names = found.balance, _names(found)
    first, second, between = balance.pairwise
    drawn = f"{len(balance.points):,} patients, at hour 24 or their last hour."
    components = [
        f"Component {n + 1} ({percent(share)} of variance)"
        for n, share in enumerate(balance.explained)
    ]
    traits = {"Trait": balance.traits.trait.tolist()}
    for at, name in enumerate(names):
        means = zip(balance.traits[f"mean_{at}"], balance.traits[f"n_{at}"], strict=True)
        traits[f"{name}: mean"] = [f"{number(mean, 2)} (n = {count:,})" for mean, count in means]
    traits["Standardised difference"] = [
        number(d, 2, signed=True) for d in balance.traits.difference
    ]
    return [
        [
            Exhibit(
                "pairwise",
                "Pairwise distances",
                figures.pairwise(found),
                f"Mean distance {first:.2f} within {names[0]}, {second:.2f} within {names[1]} and "
                f"{between:.2f} between them (energy test, {p_text(balance.p_value)}). {drawn}",
            ),
            Exhibit(
                "pca",
                "PCA",
                figures.scatter(found, "pca", (components[0], components[1])),
                f"{drawn} A missing value stands at the mean.",
            ),
            Exhibit(
                "tsne",
                "t-SNE",
                figures.scatter(found, "tsne", ("t-SNE 1 (no unit)", "t-SNE 2 (no unit)")),
                "Alike groups are mixed. The gaps between clusters mean nothing.",
            ),
        ],
        [
            Exhibit(
                "traits",
                "The groups on day 1",
                pd.DataFrame(traits),
                f"Day 1 ends 24 h after {found.training.anchor}, so a treatment may already have "
                "acted.",
            ),
            _pathogens(found),
        ],
    ]


def _pathogens(found: Comparison) -> Exhibit:
    counts, title = found.balance.pathogens, "Pathogens and resistance"
    if counts.empty:
        none = "No growth is on record from any culture drawn by hour 24."
        return Exhibit("pathogens", title, None, none)
    flags = {"present": "Grown", "causal": "From blood", "resistant": "Resists"}
    note = "Patients, by cultures drawn by hour 24. Resistance is to piperacillin, as reported."
    table = figures.labelled(found, counts, organism="Organism", **flags)
    return Exhibit("pathogens", title, table, note)


def _exits(found: Comparison) -> list[list[Exhibit]]:
    anova = found.last_sofa.anova
    table = pd.DataFrame(
        {
            "Term": anova.term,
            "Sum of squares": [number(value, 1) for value in anova.sum_sq],
            "Degrees of freedom": [number(value) for value in anova.df],
            "F": [number(value, 2) for value in anova.F],
            "p": ["" if np.isnan(value) else p_text(value) for value in anova.p_value],
        }
    )
    survivors = (
        "It counts only those who left alive, so a group can look better by losing its sickest."
    )
    return [
        [
            Exhibit(
                "alive",
                "Left alive",
                figures.exit_curves(found, found.left_alive, "Share who have left alive"),
                _timing(found.left_alive),
            ),
            Exhibit(
                "dead",
                "Died",
                figures.exit_curves(found, found.died, "Share who have died"),
                _timing(found.died),
            ),
        ],
        [
            Exhibit(
                "sofa",
                "Last SOFA of those who left alive",
                figures.last_sofa(found),
                "Medians and quartiles, by day of leaving.",
            ),
            Exhibit(
                "anova",
                "Type-2 ANOVA of the last SOFA",
                table if len(table) else None,
                survivors if len(table) else "Too few left alive on the same days for an ANOVA.",
            ),
        ],
    ]


def _timing(exits: Exits) -> str:
    first, second = exits.counts.sum(axis=1)
    if np.isnan(exits.hellinger):
        return f"{first:,} and {second:,} patients: too few to compare their timing."
    return (
        f"The timing of {first:,} against {second:,} patients: Kolmogorov-Smirnov distance "
        f"{exits.kolmogorov_smirnov:.2f} ({p_text(exits.p_value)}), Hellinger distance "
        f"{exits.hellinger:.2f}. Neither compares how many."
    )


def _target(found: Comparison, at: int, target: DrugTarget) -> list[Exhibit]:
    headers = {
        "levels": "Levels",
        "below": "Below",
        "inside": "Inside",
        "above": "Above",
        **({"unclear": "Unclear, given as < or >"} if target.levels.unclear.any() else {}),
        "no_target": "With no target",
    }
    table = {
        "Time in target": [estimate_text(share, percent=True) for share in target.time_inside],
        "Patients watched": [str(share.n) for share in target.time_inside],
        **{
            header: target.levels[column].astype(str).tolist() for column, header in headers.items()
        },
    }
    note = f"{target.rule} Time is a mean over patients, with levels joined by straight lines."
    drug = target.drug.capitalize()
    by_group = pd.DataFrame(table, [f"Group {name}" for name in _names(found)]).T
    shown = [
        Exhibit(
            f"drug-{at}", f"{drug}: time in target", by_group.reset_index(names="Measure"), note
        )
    ]
    if len(target.by_day):
        note = "Medians and quartiles, as multiples of the middle of the shaded target."
        shown.append(
            Exhibit(f"levels-{at}", f"{drug}: levels", figures.levels(found, target), note)
        )
    return shown
