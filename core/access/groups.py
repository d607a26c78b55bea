"""The role and wards that a directory's groups give to someone whom the proxy has signed in."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import msgspec

from ..errors import AtlasError
from .accounts import ACCOUNT_ROLES
from .roles import Identity, check_name, check_role


class Grant(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is refused, since `ward` for `wards` would open every ward."""

    role: str
    wards: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] | None = None


class Directory(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    groups: dict[str, Grant]
    separator: Annotated[str, msgspec.Meta(min_length=1)] = ","

    @classmethod
    def read(cls, path: Path) -> Directory:
        try:
            found = msgspec.toml.decode(path.read_text("utf-8-sig"), type=cls)
            for group, grant in found.groups.items():
                check_role(grant.role, ACCOUNT_ROLES)
                if grant.wards and grant.role != "clinician":
                    raise AtlasError(f"Only a clinician can be limited to wards, unlike {group!r}.")
                if found.separator in group or not group.strip():
                    raise AtlasError(f"The group {group!r} is empty or holds the separator.")
        except (OSError, ValueError, msgspec.MsgspecError, AtlasError) as error:
            raise AtlasError(f"The groups file {path} cannot be used: {error}") from None
        return found

    def identity(self, name: str, groups: str) -> Identity | None:
        """The first group in the file gives the role, and all groups of that role the wards."""
        theirs = {group.strip().casefold() for group in groups.split(self.separator)}
        grants = [grant for group, grant in self.groups.items() if group.casefold() in theirs]
        if not grants:
            return None
        check_name(name, "a person")
        role = grants[0].role
        limits = [grant.wards or () for grant in grants if grant.role == role]
        if not all(limits):
            return Identity(name.lower(), role)
        first, *others = dict.fromkeys(ward for wards in limits for ward in wards)
        return Identity(name.lower(), role, first, tuple(others))
