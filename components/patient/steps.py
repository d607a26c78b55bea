"""The links to the bed, or the stay, before and after this one."""

from collections.abc import Mapping

from dash import html

from ..url import href


def steps(places: Mapping[str, str], here: str, kind: str, **query: object) -> list[html.A]:
    """`places` names each stay's place, in order. One that is not among them leads to the first."""
    stays = list(places)
    at = stays.index(here) if here in places else -1
    return [
        html.A(
            words.format(kind=kind, place=places[stays[to]] and f": {places[stays[to]]}"),
            href=href("/patient", **query, stay=stays[to]),
            rel=relation,
            className="inside btn btn-sm btn-quiet",
        )
        for to, relation, words in (
            (at - 1, "prev", "← Previous {kind}{place}"),
            (at + 1, "next", "Next {kind}{place} →"),
        )
        if 0 <= to < len(stays)
    ]
