"""Short messages about 1 March 2024, whose times are hours of that day."""

from tests.hl7_writer import message, segment

CREATININE = "2160-0^Creatinine^LN"


def at(hour):
    return f"20240301{int(hour):02}{round(hour % 1 * 60):02}"


def pid(patient="P1^^^GEN^MR", **more):
    return segment("PID", **{"f3": patient, "f5": "Quillfeather^Odile", "f7": "19500314"} | more)


def pv1(visit="V1", place="North^^1", kind="I", **more):
    return segment("PV1", f2=kind, f3=place, f19=visit, **more)


def adt(event, hour, *segments, who=None, occurred=None, mode="P", **visit):
    evn = segment("EVN", f2=at(hour), f6=at(occurred) if occurred else "")
    return message(f"ADT^{event}", at(hour), evn, who or pid(), pv1(**visit), *segments, mode=mode)


def merge(hour, retired, survivor, event="A40"):
    return message(f"ADT^{event}", at(hour), pid(survivor), f"MRG|{retired}")


def obr(hour=9, code="CHEM^Chemistry", order="O1", reported=None, **more):
    return segment(
        "OBR", f3=order, f4=code, f7=at(hour), f22=at(reported) if reported else "", **more
    )


def obx(value, code=CREATININE, unit="", status="F", kind="NM", **more):
    return segment("OBX", f2=kind, f3=code, f5=value, f6=unit, f11=status, **more)


def oru(*segments, who=None, type="ORU^R01", sent=11, mode="P", **visit):
    return message(type, at(sent), who or pid(), pv1(**visit), *segments, mode=mode)


def rxa(drug, amount, unit, hour=9, **more):
    return segment(
        "RXA", **{"f3": at(hour), "f4": at(hour), "f5": drug, "f6": amount, "f7": unit} | more
    )


def ras(*segments):
    return oru("ORC|RE||D1", *segments, type="RAS^O17")


def said(cohort, stay="V1"):
    """A stay's events as (variable, text or value)."""
    events = cohort.events[cohort.events.stay_id == stay]
    values = events.text.astype(object).fillna(events.value.round(3))
    return sorted(zip(events.variable, values, strict=True), key=str)


def as_stays(stories):
    """Each story's messages, under a visit and a patient of the story's name."""
    return [
        one.replace(b"|V1", f"|{name}".encode()).replace(b"|P1", f"|{name}".encode())
        for name, story in stories.items()
        for one in story
    ]
