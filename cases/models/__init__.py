from cases.models.cases import Case, Correction, Kind, Patient
from cases.models.collections import Collection, Label, Subtype
from cases.models.uploads import Outcome, Upload, UploadEntry

__all__ = [
    "Case",
    "Collection",
    "Correction",
    "Kind",
    "Label",
    "Outcome",
    "Patient",
    "Subtype",
    "Upload",
    "UploadEntry",
]
