"""The text by which a file's patient is known, and from which their pseudonym is made."""

from common.text import fold


def identity_of(patient_id: str, issuer: str = "", name: str = "", birth_date: str = "") -> str:
    if patient_id := patient_id.strip():
        return f"id\\{issuer.strip()}\\{patient_id}"
    name = fold(" ".join(name.replace("^", " ").replace("=", " ").split()))
    return f"name\\{name}\\{birth_date.strip()}" if name else ""
