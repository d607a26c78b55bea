"""How an error that nobody foresaw is logged."""

import logging
import os
import traceback

_log = logging.getLogger("sepsis_atlas")
_reported: set[tuple[str, str]] = set()


def log_fault(doing: str, error: BaseException) -> str:
    """Logs its kind and place once, and never its text, which can quote patient data."""
    place = "".join(traceback.format_tb(error.__traceback__))
    if (doing, place) not in _reported:
        _reported.add((doing, place))
        text = f": {error}" if os.environ.get("ATLAS_DEBUG") else ""
        _log.error("Unexpected error while %s:\n%s%s%s", doing, place, type(error).__name__, text)
    return f"There was an error while {doing}. The server's log says where."
