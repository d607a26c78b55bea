"""Who the patient is, in the same words on a tile, the patient page and paper."""

from datetime import date

from core.ward.persons import Person
from core.wording import capital

from .bedside import Item

ALIKE = "Similar name on this ward"
_UNCLEAR = "The feed gives this stay to two patients"


def name(person: Person) -> str:
    return "Identity unclear" if person.unclear else person.name or "Name not recorded"


def born(person: Person) -> str:
    """With the month in letters, which no country misreads."""
    parts = list(map(int, filter(None, person.born.split("-"))))
    if len(parts) < 2:
        return person.born
    month = f"{date(parts[0], parts[1], 1):%b %Y}"
    return " ".join(map(str, [*parts[2:], month]))


def details(person: Person) -> list[str]:
    said = (
        person.unclear and _UNCLEAR,
        person.record_number and f"Record {person.record_number}",
        person.born and f"Born {born(person)}",
    )
    return [one for one in said if one]


def allergies(person: Person) -> Item:
    if person.allergies:
        lead = "Allergy:" if len(person.allergies) == 1 else f"{len(person.allergies)} allergies:"
        return Item(lead, "; ".join(person.allergies), "caution")
    if person.no_allergies:
        return Item("", capital(person.no_allergies))
    return Item("", f"Allergies not {'known' if person.unclear else 'recorded'}", "absent")
