"""What an admin has chosen for the whole feed: its mapping, and which locations are wards."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass, field

from ...access.roles import check_name, ward_key
from ...errors import AtlasError
from ...sources.options import ReadOptions
from ...sources.plain.mapping import COLUMNS, Entry, Mapping
from ...store.saved import Saved

MOST_ENTRIES = 5000
_KIND = "feed/choices"


@dataclass(frozen=True)
class FeedMapping:
    entries: list[Entry] = field(default_factory=list)
    """The rows of a mapping file."""
    version: int = 0
    examples: list[dict[str, str]] = field(default_factory=list)
    """Nobody's values, by which a change can be judged once no row is waiting."""

    @property
    def mapping(self) -> Mapping:
        return Mapping.of(ReadOptions(corrections=self.entries))


def feed_mapping(saved: Saved) -> FeedMapping:
    return FeedMapping(**saved.get(_KIND, "mapping", {}))


def in_full(entry: Entry) -> Entry:
    return {column: entry.get(column, "") for column in COLUMNS}


def keep_mapping(saved: Saved, entries: list[Entry], examples: list[dict[str, str]]) -> None:
    if len(entries) > MOST_ENTRIES:
        raise AtlasError(f"The feed's mapping may have {MOST_ENTRIES:,} rows. Nothing was changed.")
    whole = list(map(in_full, entries))
    Mapping.of(ReadOptions(corrections=whole))
    kept = FeedMapping(whole, feed_mapping(saved).version + 1, examples)
    saved.put(_KIND, "mapping", asdict(kept))


def chosen_wards(saved: Saved) -> list[str]:
    """With none, every location is a ward."""
    return saved.get(_KIND, "wards", [])


def chosen_keys(saved: Saved) -> frozenset[str]:
    return frozenset(map(ward_key, chosen_wards(saved)))


def choose_wards(saved: Saved, wards: Collection[str]) -> None:
    for ward in wards:
        check_name(ward, "a ward")
    saved.put(_KIND, "wards", sorted({ward_key(ward): ward for ward in wards}.values()))
