"""Small HL7 messages, at the times of `tests.feeding`."""

import re
from datetime import datetime

from tests.feeding import at


def stamp(hours):
    return f"{datetime.fromisoformat(at(hours)):%Y%m%d%H%M%S%z}"


def message(kind, *segments, id="1", sent=11, stay="A", ward="North", name="Planted^Pat"):
    header = f"MSH|^~\\&|LAB|GENERAL|ATLAS||{stamp(sent)}||{kind}|{id}|P|2.5.1"
    patient = f"PID|1||M{stay}^^^GENERAL^MR||{name}||19500601|F"
    visit = f"PV1|1|I|{ward}^^1{'|' * 16}{stay}{'|' * 25}{stamp(0)}"
    return "\r".join([header, patient, visit, *segments, ""]).encode()


def admit(**more):
    return message("ADT^A01", **{"sent": 0} | more)


def result(value, hours=11, code="777-3^Platelets^LN", unit="10*3/uL", **more):
    order = f"OBR|1||{hours}|{code}|||{stamp(hours)}"
    return message("ORU^R01", order, f"OBX|1|NM|{code}||{value}|{unit}|||||F", **more)


def urine(hours, **more):
    """One millilitre, so that the stay's total counts these messages."""
    return result(1, hours, "9187-6^Urine output^LN", "mL", **more)


def codes(answer):
    """MSA-1 of each acknowledgement."""
    return re.findall(r"\rMSA\|(\w+)", answer if isinstance(answer, str) else answer.decode())
