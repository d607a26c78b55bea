"""Who is asking, and what each role may do."""

from dataclasses import dataclass

from ..errors import AtlasError

VIEWING_ROLES = ("screen", "clinician", "researcher", "admin")
"""Each may do what those before it may, except that a researcher sees no fed ward."""
ROLES = ("feed", *VIEWING_ROLES)
PUBLIC = "public"
NO_WARD = "Unassigned"
"""The ward of the patients for whom the feed names none."""
LONGEST_NAME = 100


class RefusedError(AtlasError):
    """The role does not allow this."""


@dataclass(frozen=True)
class Identity:
    name: str
    role: str
    ward: str | None = None
    """Set for whoever is limited to this ward."""
    other_wards: tuple[str, ...] = ()
    """And to these, for a person whose groups give several."""

    def may(self, role: str) -> bool:
        if role in (PUBLIC, self.role):
            return True
        ladder = VIEWING_ROLES
        return {role, self.role} <= {*ladder} and ladder.index(self.role) > ladder.index(role)

    def may_see_ward(self, ward: str, fed: bool) -> bool:
        caring = not (fed and self.role == "researcher")
        return self.may("screen") and caring and self.covers(ward)

    def covers(self, ward: str) -> bool:
        return self.ward is None or ward_key(ward) in map(ward_key, (self.ward, *self.other_wards))

    def require(self, role: str) -> None:
        if not self.may(role):
            raise RefusedError(f"This needs the {role} role, and yours is {self.role}.")


NOBODY = Identity("nobody", PUBLIC)
LOCAL_USER = Identity("local user", "admin")
"""Whoever sits at a machine that serves only itself and has no accounts."""


def ward_key(name: str) -> str:
    """The same for spellings of a ward that differ only in case or spacing."""
    return " ".join(name.casefold().split())


def check_name(name: str, what: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or name != name.strip():
        raise AtlasError(
            f"The name of {what} needs 1 to {LONGEST_NAME} printable characters, "
            "with no space at either end."
        )


def check_role(role: str, allowed: tuple[str, ...]) -> None:
    if role not in allowed:
        raise AtlasError(f"The role {role!r} is not one of: {', '.join(allowed)}.")
