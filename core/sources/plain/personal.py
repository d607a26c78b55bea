"""Takes who the patient is out of all that a report, a receipt or an example is made from."""

import re
from dataclasses import replace

from ...concepts.facts import IDENTIFYING
from .entries import WITHHELD, Entries, withheld
from .layout import Layout
from .mapping import Mapping
from .values import Values

NEVER_IMPORTED = "who the patient is, which a cohort never holds"
_SAID_OF_IT = ("value", "unit", "detail", "drug")


def quotable(
    layout: Layout, entries: Entries, typed: Values, mapping: Mapping
) -> tuple[Layout, Entries, Values]:
    grid, personal = layout.grid, entries.means(*IDENTIFYING)
    places = [at for at, meaning in layout.measured.items() if meaning.variable in IDENTIFYING]
    if not (places or grid.overlong or personal.any()):
        return layout, entries, typed
    columns = list(grid.columns)
    for place in places:  # as missing, for a row that is read again later
        columns[place] = columns[place].reworded(lambda _: "")
    if (variable := layout.cells("variable")) is not None:
        rows = variable.each(lambda name: mapping.meaning(name).variable in IDENTIFYING, bool)
        for place in (layout.roles[role] for role in _SAID_OF_IT if role in layout.roles):
            columns[place] = withheld(columns[place], rows)
    # The comma of `Family, Given` is the likeliest cause of a cell too many.
    overlong = {
        number: WITHHELD if places or _identifies(text, mapping) else text
        for number, text in grid.overlong.items()
    }
    text, detail, unit = (withheld(one, personal) for one in (typed.text, typed.detail, typed.unit))
    return (
        replace(layout, grid=replace(grid, columns=columns, overlong=overlong)),
        replace(entries, value=entries.quotable()),
        replace(typed, text=text, detail=detail, unit=unit),
    )


def _identifies(line: str, mapping: Mapping) -> bool:
    cells = re.split(r'[,;|\t"]', line)[:50]
    return any(mapping.meaning(cell.strip()).variable in IDENTIFYING for cell in cells)
