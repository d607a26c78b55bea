"""An OBR with its specimen and its observations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from ...concepts.specimens import BLOOD, OTHER, find_specimen
from ..fhir.elements import digest
from ..fhir.observations import BY_LOINC, kind_meant, most_telling
from ..plain.mapping import Mapping
from ..plain.visits import RESULT
from .coded import Coded, measured
from .segments import Segment, absent


@dataclass
class Order:
    obr: Segment
    spm: Segment
    mapping: Mapping
    observations: list[Segment] = field(default_factory=list)
    parent: "Order | None" = None
    """The last order before it that is no child, whose isolates its susceptibilities may be of."""

    @cached_property
    def code(self) -> Coded:
        return Coded.of(self.obr[4])

    @cached_property
    def coded(self) -> list[tuple[Segment, Coded]]:
        return [(obx, Coded.of(obx[3])) for obx in self.observations]

    @cached_property
    def specimen(self) -> str:
        """A gas analyser gives it as one more observation."""
        told = (obx[5] for obx, code in self.coded if "specimen" in code.kinds)
        kinds = map(Coded.of, (self.spm[4], self.obr[15].within(1), *told))
        words = [word for kind in kinds if (word := kind.translated("specimens"))]
        # A remark or a site counts only where it names a specimen, as `Left arm` does not.
        sites = (self.spm[8], self.obr[15].within(3), self.obr[15].within(4))
        said = [*words, *(word for site in sites for word in Coded.of(site).words)]
        if self.culture:  # pus from a drain's site is still pus
            said = words or said
        return most_telling(said) or next(iter(words), "")

    @cached_property
    def panel(self) -> str:
        """The word of the order's own name that tells of a specimen."""
        named = most_telling(re.findall(r"\w+", " ".join(self.code.words)))
        return named or "urine" * ("urinalysis" in self.code.kinds)

    @cached_property
    def is_gas(self) -> bool:
        """A flowsheet may have a PO2 among its vital signs, but it has no specimen."""
        measures = any("gas" in code.kinds for _, code in self.coded)
        return "gas" in self.code.kinds or (measures and bool(self.specimen))

    @cached_property
    def culture(self) -> str:
        """The name under which its results go, if it is a culture."""
        name, _ = measured(self.code, "", self.mapping)
        if kind_meant(name, self.mapping) == "culture":
            return name
        if "culture" not in self.code.kinds:
            return ""
        return "blood_culture" if find_specimen(self.panel) == BLOOD else "other_culture"

    @cached_property
    def isolates(self) -> dict[str, str]:
        """By their sub-ids."""
        named = ((obx, Coded.of(obx[5])) for obx, code in self.coded if "isolate" in code.kinds)
        return {obx[4][1].split(".")[0]: one.words[0] for obx, one in named if one.words}

    @cached_property
    def collected(self) -> str:
        return self.obr.time(7) or self.spm.time(17)

    @cached_property
    def reported(self) -> str:
        return self.obr.time(22)

    def event_id(self, *parts: str) -> str:
        number = self.obr[3][1] or self.obr[2][1]
        return number and RESULT + digest([number, *parts])

    def specimen_of(self, code: Coded) -> str:
        """A PO2 in a venous gas is venous, but a serum creatinine in a urine panel is of serum."""
        if not self.panel or not BY_LOINC.keys().isdisjoint(code.loinc):
            return self.specimen
        vague = (None,) if find_specimen(self.panel) == OTHER else (None, BLOOD)
        own, stated = find_specimen(" ".join(code.words)), find_specimen(self.specimen)
        unsaid = own in vague and stated in vague and (stated or not self.specimen)
        return self.panel if unsaid else self.specimen


def orders_of(segments: Sequence[Segment], mapping: Mapping) -> list[Order]:
    """In some messages a specimen leads its orders, and in others it follows each."""
    leads = next((one.name for one in segments if one.name in ("SPM", "OBR")), "") == "SPM"
    orders = [Order(absent("OBR"), absent("SPM"), mapping)]
    for segment in segments:
        if segment.name == "OBR":
            orders.append(Order(segment, orders[-1].spm if leads else absent("SPM"), mapping))
        elif segment.name == "SPM" and leads:
            orders.append(Order(absent("OBR"), segment, mapping))
        elif segment.name == "SPM":
            orders[-1].spm = orders[-1].spm or segment
        elif segment.name == "OBX":
            orders[-1].observations.append(segment)
    for before, order in pairwise(orders):
        order.parent = before.parent if before.obr[26][1] else before
    return orders
