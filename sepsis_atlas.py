"""Makes this folder the package `sepsis_atlas`, whatever its name and without installing it."""

from pathlib import Path

__path__ = [str(Path(__file__).parent)]
