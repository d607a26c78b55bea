"""The warning's one choice, and the definitions that are fixed."""

from dataclasses import dataclass

from ..settings import BaseSettings, setting

HORIZON_HOURS = 12
"""The risk is of an event within this long, and a mark within this long before one catches it."""
EPISODE_HOURS = 6
"""Marks no further apart than this are one episode."""


@dataclass(frozen=True)
class Settings(BaseSettings):
    burden: float = setting(
        0.2,
        "Warnings for each bed and day",
        low=0.02,
        high=1,
        hint="At 0.2, a ward of 20 beds has four new warnings a day. More catch more events.",
    )
