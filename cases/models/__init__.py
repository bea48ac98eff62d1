from cases.models.cases import Case, Correction, Patient
from cases.models.collections import Collection, Label, RadiusChoice, Subtype
from cases.models.drops import Arrival, Drop, DroppedFile, DroppedTable, DropState
from cases.models.media import Kind, Media, Shown
from cases.models.uploads import Outcome, Upload, UploadEntry

__all__ = [
    "Arrival",
    "Case",
    "Collection",
    "Correction",
    "Drop",
    "DropState",
    "DroppedFile",
    "DroppedTable",
    "Kind",
    "Label",
    "Media",
    "Outcome",
    "Patient",
    "RadiusChoice",
    "Shown",
    "Subtype",
    "Upload",
    "UploadEntry",
]
