"""For a test that reads nothing of the figures that an analysis gets by repeating itself."""

from contextlib import contextmanager

import pytest


@contextmanager
def fewer_repeats():
    """The same steps run, and no prediction changes. It also serves as a decorator."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.analyses.timelines.comparison.RESAMPLES", 2)
        patch.setattr("core.analyses.policy.policy_evaluation.REPEATS", 2)
        patch.setattr("core.analyses.dosing.explorer_report._PAPER_STEPS", 10)
        yield
