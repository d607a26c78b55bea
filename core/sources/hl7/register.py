"""Which stay and which patient an identifier means.

A number belongs to its assigning authority. The first authority to use a visit number keeps it
bare, and another's gets the authority as a suffix. A number sent with none means the one in use.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial

from ..fhir.references import Memory
from ..plain.visits import IF_ADMITTED, VISIT
from .doses import ORDER, is_outlived
from .movements import PROVISO
from .people import ALIAS, FORMER_VISIT, MERGED, OF_THE_RECORD, Said
from .results import SENT, after_deletions

TEST_WARD = "(test)"
OTHER_PATIENT = "the visit in PV1-19 is of another patient, so PID-3 alone was used"
_LONGEST_CHAIN = 100


class Register:
    """`taken` says whether a stay of that id is there, which a test message must not touch."""

    def __init__(
        self,
        memory: Memory,
        taken: Callable[[str], bool] = lambda _: False,
        is_chosen: Callable[[str], bool] = lambda _: False,
        live: bool = True,
    ) -> None:
        self._memory, self._taken, self._is_chosen, self._live = memory, taken, is_chosen, live

    def named(self, rows: Sequence[Said], kind: str) -> tuple[list[Said], list[str]]:
        """A message's rows with the ids under which they are stored, and any faults in those."""
        registry, found, faults = kind.startswith("ADT"), list[Said](), list[str]()
        ids = cache(partial(self._ids, registry=registry, faults=faults))
        wards = (row for row in rows if PROVISO in row and row["variable"] == "ward")
        welcome = {row["stay_id"] for row in wards if self._is_chosen(row["value"])}
        for row in rows:
            visit, variable = row.get("stay_id", ""), row.get("variable")
            if variable in (ALIAS, FORMER_VISIT):
                found += self._link(row)
                continue
            stay, record, patient = ids(visit, row.get("patient_id", ""))
            whose = record if variable in OF_THE_RECORD else patient
            row = row | {"stay_id": stay, "patient_id": whose}
            if row.pop(PROVISO, "") and visit not in welcome and not self._owner(stay):
                continue
            if not stay and (row.get("event_id") == VISIT or variable == "ward"):
                continue
            if (order := row.pop(ORDER, "")) and is_outlived(row, order, self._memory):
                continue
            if sent := row.pop(SENT, ""):
                row = after_deletions(row, sent, self._memory)
            if variable == MERGED:
                row |= self._merge(record, self._patient(row["value"]))
                ids.cache_clear()
            elif registry and variable in ("admitted", "ward") and row.get("status") != "retracted":
                self._follow(stay, patient)
            if variable == "ward" and self._live and visit.endswith("^test"):
                row["value"] = f"{row.get('value', '')} {TEST_WARD}"
            found.append(row)
        return found, faults

    def survivor(self, patient: str) -> str:
        """Who remains, after all merges."""
        for _ in range(_LONGEST_CHAIN):
            merge = self._memory.get(f"HL7 merge {patient}")
            if not merge or merge["patient_id"] == patient:
                break
            patient = merge["patient_id"]
        return patient

    def _ids(
        self, visit: str, sent: str, registry: bool, faults: list[str]
    ) -> tuple[str, str, str]:
        """Only ADT gives a patient whom it has told of another stay, or a stay another patient."""
        record = sent and self._patient(sent)
        patient = record and self.survivor(record)
        stay = visit and self._known_stay(visit, patient)
        if visit and not stay and (registry or not self._is_followed(patient)):
            stay = self._new_stay(visit, patient)
        elif stay and not registry and self._is_anothers(stay, patient):
            stay = ""
            faults.append(OTHER_PATIENT)
        return stay, record, patient

    def _follow(self, stay: str, patient: str) -> None:
        if patient and self._owner(stay) != patient:
            self._memory[f"HL7 patient of {stay}"] = {"stay_id": stay, "patient": patient}
            self._memory[f"HL7 follows {patient}"] = {"patient_id": patient}

    def _owner(self, stay: str) -> str:
        known = self._memory.get(f"HL7 patient of {stay}")
        return known["patient"] if known else ""

    def _is_followed(self, patient: str) -> bool:
        return bool(self._memory.get(f"HL7 follows {patient}"))

    def _is_anothers(self, stay: str, patient: str) -> bool:
        """A number of another authority, or the visit's own, may be a device's name for them."""
        owner = self._owner(stay)
        if not patient or not owner or patient in (owner, self.survivor(owner)):
            return False
        number, _, authority = patient.partition("^")
        rival = authority == owner.partition("^")[2] and number != stay
        return rival or self._is_followed(patient)

    def _link(self, row: Said) -> list[Said]:
        """A stay keeps its id under a new number. Of two stays that are merged, the former ends."""
        patient, other = self.survivor(self._patient(row.get("patient_id", "^^"))), row["value"]
        if row["variable"] == ALIAS:
            first = self._memory.get(_patient_key(other))
            if not first or first["authority"] != other.rsplit("^", 2)[1]:
                # A number that two patients list, as a placeholder is, means neither.
                known = self._memory.get(key := f"HL7 alias {other}")
                shared = known and self.survivor(known["patient_id"]) != patient
                self._memory[key] = {"patient_id": other.rstrip("^") if shared else patient}
            return []
        former, stay = (self._known_stay(visit, patient) for visit in (other, row["stay_id"]))
        if former == stay or not self._owner(former):
            return []
        if not self._owner(stay):
            self._mean(row["stay_id"], patient, former)
            return []
        self._mean(other, patient, stay)
        ids = {"stay_id": former, "patient_id": patient, "event_id": VISIT}
        ending = {"variable": "outcome", "value": "discharged", "detail": IF_ADMITTED}
        return [row | ids | ending | {"known_at": row["time"]}]

    def _merge(self, retired: str, survivor: str) -> Said:
        if self.survivor(survivor) == retired:  # an earlier merge is turned round
            self._memory[f"HL7 merge {survivor}"] = {"patient_id": survivor}
        survivor = self.survivor(survivor)
        if self.survivor(retired) != survivor:
            retired = self.survivor(retired)
            self._memory[f"HL7 merge {retired}"] = {"patient_id": survivor}
            if self._is_followed(retired):
                self._memory[f"HL7 follows {survivor}"] = {"patient_id": survivor}
        return {"patient_id": retired, "value": survivor}

    def _patient(self, sent: str) -> str:
        authority, key = sent.rsplit("^", 2)[1], _patient_key(sent)
        first = self._memory.get(key)
        new = authority and (not first or first["authority"] != authority)
        if new and (alias := self._memory.get(f"HL7 alias {sent}")):
            return alias["patient_id"]
        if first and authority and first["authority"] not in ("", authority):
            return sent.rstrip("^")
        if not first or (authority and not first["authority"]):
            patient = first["patient_id"] if first else sent.rstrip("^")
            first = self._memory[key] = {"patient_id": patient, "authority": authority}
        return first["patient_id"]

    def _known_stay(self, sent: str, patient: str) -> str:
        holder = _holder(sent, patient)
        number, authority = holder["stay_id"], holder["authority"]
        for apart in map(self._memory.get, _visit_keys(sent, patient)):
            if apart and (not authority or apart["authority"] in ("", authority)):
                return apart["stay_id"]
        first = self._memory.get(bare := f"HL7 visit {number}")
        if not first or not self._is_the_same(first, holder):
            return ""
        if authority and not first["authority"]:
            self._memory[bare] = holder
        return number

    def _new_stay(self, sent: str, patient: str) -> str:
        holder = _holder(sent, patient)
        number, test = holder["stay_id"], holder["test"]
        bare = f"HL7 visit {number}"
        if not self._memory.get(bare) and not (test and self._taken(number)):
            self._memory[bare] = holder
            return number
        suffix = f"{holder['authority']} {test}".strip() or "other"
        return self._mean(sent, patient, f"{number}~{suffix}")

    def _mean(self, sent: str, patient: str, stay: str) -> str:
        for key in _visit_keys(sent, patient):
            self._memory[key] = _holder(sent, patient) | {"stay_id": stay}
        return stay

    def _is_the_same(self, first: Said, other: Said) -> bool:
        """Two patients are never joined for want of an authority."""
        if first["test"] != other["test"]:
            return False
        if bool(first["authority"]) == bool(other["authority"]):
            return first["authority"] == other["authority"]
        return not other["patient"] or self.survivor(first["patient"]) in ("", other["patient"])


def _patient_key(sent: str) -> str:
    number, _, test = sent.rsplit("^", 2)
    return f"HL7 patient {number}^{test}"


def _visit_keys(sent: str, patient: str) -> list[str]:
    """Of a visit whose stay does not go by its bare number."""
    number, authority, test = sent.rsplit("^", 2)
    return [f"HL7 visit {sent}"] * bool(authority) + [f"HL7 visit {number}^{test} of {patient}"]


def _holder(sent: str, patient: str) -> Said:
    number, authority, test = sent.rsplit("^", 2)
    return {"stay_id": number, "authority": authority, "test": test, "patient": patient}
