"""What the mapping ignores is left out, but a tile must tell of one that is flagged as critical."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

from ..concepts.variables import spelling_key
from ..errors import AtlasError
from ..sources.options import ReadOptions
from ..sources.plain.batch import Batch
from ..sources.plain.checking import IGNORED
from ..sources.plain.names import IGNORE
from ..sources.plain.vocabulary import ROLES, critical_flag
from ..sources.text import decode

Check = Callable[[datetime, ReadOptions], Batch]
_WORD = re.compile("[A-Za-z]+")


def heeding_flags(check: Check, again: Check | None = None, body: bytes | None = None) -> Check:
    """Such rows join the batch's `unknown`, with the reason `IGNORED` and no fault.

    A second check finds them, with nothing ignored: `again`, if the first leaves traces.
    It is spared where the `body` has no such flag.
    """

    def heeding(now: datetime, options: ReadOptions) -> Batch:
        batch = check(now, options)
        heeded = [entry for entry in options.corrections if not _ignores_rows(entry)]
        if len(heeded) == len(options.corrections):
            return batch
        if body is not None and not critical_flag(set(_WORD.findall(decode(body)))):
            return batch
        try:
            unknown = (again or check)(now, replace(options, corrections=heeded)).unknown
        except AtlasError:  # with its ignored columns, a wide table may be too large
            return batch
        waiting = {(line, one.cells.get("variable")) for line, one in batch.unknown}
        flagged = [
            (line, one._replace(reason=IGNORED))
            for line, one in unknown
            if critical_flag([one.cells.get("abnormal_flag", "")])
            and (line, one.cells.get("variable")) not in waiting
        ]
        return replace(batch, unknown=[*batch.unknown, *flagged])

    return heeding


def _ignores_rows(entry: Mapping[str, str]) -> bool:
    """A column that would else have a role must stay ignored, or the table would read otherwise."""
    _, is_word, meant = entry.get("means", "").rpartition("=")
    is_column = not is_word and spelling_key(entry["name"]) in ROLES
    return spelling_key(meant) == IGNORE and not is_column
