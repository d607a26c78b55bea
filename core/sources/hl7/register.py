"""Which stay and which patient an identifier means.

A number belongs to its assigning authority. The first authority to use a visit number keeps it
bare, and another's gets the authority as a suffix. A number sent with none means the one in use.
"""

from collections.abc import Callable, Iterable
from functools import cache

from ..fhir.references import Memory
from .people import MERGED, OF_THE_RECORD, Said

TEST_WARD = "(test)"
_LONGEST_CHAIN = 100


class Register:
    """`taken` says whether a stay of that id is there, which a test message must not touch."""

    def __init__(
        self, memory: Memory, taken: Callable[[str], bool] = lambda _: False, live: bool = True
    ) -> None:
        self._memory, self._taken, self._live = memory, taken, live

    def named(self, rows: Iterable[Said]) -> list[Said]:
        """The same rows, in order, with the ids under which they are stored."""
        ids, found = cache(self._ids), []
        for row in rows:
            visit, variable = row.get("stay_id", ""), row.get("variable")
            stay, record, patient = ids(visit, row.get("patient_id", ""))
            whose = record if variable in OF_THE_RECORD else patient
            row = row | {"stay_id": stay, "patient_id": whose}
            if variable == MERGED:
                row |= self._merge(record, self._patient(row["value"]))
                ids.cache_clear()
            elif variable == "ward" and self._live and visit.endswith("^test"):
                row["value"] = f"{row.get('value', '')} {TEST_WARD}"
            found.append(row)
        return found

    def survivor(self, patient: str) -> str:
        """Who remains, after all merges."""
        for _ in range(_LONGEST_CHAIN):
            merge = self._memory.get(f"HL7 merge {patient}")
            if not merge or merge["patient_id"] == patient:
                break
            patient = merge["patient_id"]
        return patient

    def _ids(self, visit: str, sent: str) -> tuple[str, str, str]:
        record = sent and self._patient(sent)
        patient = record and self.survivor(record)
        return visit and self._stay(visit, patient), record, patient

    def _merge(self, retired: str, survivor: str) -> Said:
        if self.survivor(survivor) == retired:  # an earlier merge is turned round
            self._memory[f"HL7 merge {survivor}"] = {"patient_id": survivor}
        survivor = self.survivor(survivor)
        if self.survivor(retired) != survivor:
            retired = self.survivor(retired)
            self._memory[f"HL7 merge {retired}"] = {"patient_id": survivor}
        return {"patient_id": retired, "value": survivor}

    def _patient(self, sent: str) -> str:
        number, authority, test = sent.rsplit("^", 2)
        key = f"HL7 patient {number}^{test}"
        first = self._memory.get(key)
        if first and authority and first["authority"] not in ("", authority):
            return sent.rstrip("^")
        if not first or (authority and not first["authority"]):
            patient = first["patient_id"] if first else sent.rstrip("^")
            first = self._memory[key] = {"patient_id": patient, "authority": authority}
        return first["patient_id"]

    def _stay(self, sent: str, patient: str) -> str:
        number, authority, test = sent.rsplit("^", 2)
        bare, theirs = f"HL7 visit {number}", f"HL7 visit {number}^{test} of {patient}"
        keys = [f"HL7 visit {sent}", theirs] if authority else [theirs]
        for apart in map(self._memory.get, keys):
            if apart and (not authority or apart["authority"] in ("", authority)):
                return apart["stay_id"]
        holder = {"stay_id": number, "authority": authority, "test": test, "patient": patient}
        first = self._memory.get(bare)
        if self._is_the_same(first, holder) if first else not (test and self._taken(number)):
            if not first or (authority and not first["authority"]):
                self._memory[bare] = holder
            return number
        holder["stay_id"] = f"{number}~{f'{authority} {test}'.strip() or 'other'}"
        for key in keys:
            self._memory[key] = holder
        return holder["stay_id"]

    def _is_the_same(self, first: Said, other: Said) -> bool:
        """Two patients are never joined for want of an authority."""
        if first["test"] != other["test"]:
            return False
        if bool(first["authority"]) == bool(other["authority"]):
            return first["authority"] == other["authority"]
        return not other["patient"] or self.survivor(first["patient"]) in ("", other["patient"])
