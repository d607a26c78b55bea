"""How long work reports where it has got to."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done, 0 to 1, and the name of the present step."""


def quiet(share: float, step: str) -> None:
    """Report to no one."""


def part_of(progress: Progress, start: float, stop: float, name: str = "") -> Progress:
    """Give a sub-task the stretch from `start` to `stop`. `name` is shown in place of its steps."""
    return lambda share, step: progress(start + share * (stop - start), name or step)
