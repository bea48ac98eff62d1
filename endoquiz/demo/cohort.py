"""The synthetic patients, their lesions, and what a teacher would say about each."""

from dataclasses import dataclass

import numpy as np

MICRONS_PER_PIXEL = 0.9
PATIENTS = 32
CLIPS_PER_PATIENT = 3
SEED = 0
NEGATIVE, POSITIVE = "Non-neoplastic", "Neoplastic"
BOUNDARY = 0.5  # The disorder at which tissue looks as much like one class as the other.
DOUBTFUL = 0.08


@dataclass(frozen=True)
class Tissue:
    disorder: float  # From 0, regular, to 1.
    serrated: bool  # Star-shaped lumens, as in a hyperplastic polyp.
    crypt_spacing: float  # In pixels.


@dataclass(frozen=True)
class Lesion:
    name: str
    label: str
    disorder: tuple[float, float]  # The ranges overlap, as histology and appearance do.
    findings: str


NORMAL = Lesion(
    "Normal mucosa",
    NEGATIVE,
    (0.0, 0.4),
    "Round crypts of one size, evenly spaced, each with a small dark lumen and a ring of goblet "
    "cells. Thin capillaries form a honeycomb around them.",
)
HYPERPLASTIC = Lesion(
    "Hyperplastic polyp",
    NEGATIVE,
    (0.22, 0.58),
    "The crypts are enlarged and their lumens are star-shaped, but the honeycomb is kept and the "
    "epithelium is of even thickness.",
)
ADENOMA = Lesion(
    "Adenoma",
    POSITIVE,
    (0.42, 0.8),
    "Oval to tubular glands with slit-like lumens and dark, thickened epithelium. Goblet cells "
    "are scarce and the vessels are dilated.",
)
CARCINOMA = Lesion(
    "Adenocarcinoma",
    POSITIVE,
    (0.7, 1.0),
    "Dark, irregular glands branch and fuse, with no goblet cells. The vessels are wide and "
    "tortuous, and fluorescein leaks into the tissue.",
)
LESIONS = (NORMAL, HYPERPLASTIC, ADENOMA, CARCINOMA)

PITFALLS = {
    NEGATIVE: "Some crypts here are oval and poor in goblet cells, which suggests an adenoma.",
    POSITIVE: "The change is slight here: look for oval glands that have lost their goblet cells.",
}

INDICATIONS = (
    "screening colonoscopy",
    "a positive stool test",
    "polyp surveillance",
    "a family history of cancer",
    "a change in bowel habit",
)
SITES = ("caecum", "ascending colon", "transverse colon", "descending colon", "sigmoid", "rectum")

CRITERIA = "\n\n".join(
    [
        "These clips are synthetic: a program drew them after the usual descriptions of colonic "
        "mucosa under fluorescein. They show how EndoQuiz works and are not for learning to "
        "diagnose patients.",
        "Look at three things: the shape of the glands, the goblet cells (dark ovals in the "
        "epithelium) and the vessels (bright bands in which dark red cells move).",
        *(f"{lesion.name} ({lesion.label.lower()}). {lesion.findings}" for lesion in LESIONS),
    ]
)


@dataclass(frozen=True)
class SyntheticCase:
    name: str
    patient: str
    lesion: Lesion
    tissue: Tissue
    seed: int  # Of its clip.
    history: str

    @property
    def clarity(self) -> float:
        """How far the tissue lies on its own class's side of the boundary."""
        return (self.tissue.disorder - BOUNDARY) * (1 if self.lesion.label == POSITIVE else -1)

    @property
    def is_doubtful(self) -> bool:
        return self.clarity < DOUBTFUL

    @property
    def explanation(self) -> str:
        if self.is_doubtful:
            return f"{self.lesion.findings} {PITFALLS[self.lesion.label]}"
        return self.lesion.findings


def demo_cases() -> list[SyntheticCase]:
    return draw_cohort(np.random.default_rng(SEED), PATIENTS)


def draw_cohort(rng: np.random.Generator, patients: int) -> list[SyntheticCase]:
    """Generate cases. Each patient has crypts of their own size, and clips of both classes."""
    cases: list[SyntheticCase] = []
    for patient in range(patients):
        spacing = rng.uniform(98, 122)
        histories = iter(_histories(patient))
        # Two clips of one class and one of the other, by turns, keep the classes balanced.
        for clip in rng.permutation(CLIPS_PER_PATIENT):
            if (patient + clip) % 2:
                lesion = ADENOMA if rng.random() < 0.72 else CARCINOMA
            else:
                lesion = HYPERPLASTIC if rng.random() < 0.55 else NORMAL
            serrated = rng.random() < {HYPERPLASTIC: 1, ADENOMA: 0.15}.get(lesion, 0)
            cases.append(
                SyntheticCase(
                    name=f"synthetic-{len(cases) + 1:03}",
                    patient=f"synthetic-patient-{patient + 1:02}",
                    lesion=lesion,
                    tissue=Tissue(rng.uniform(*lesion.disorder), serrated, spacing),
                    seed=int(rng.integers(2**32)),
                    history=next(histories),
                )
            )
    return cases


def _histories(patient: int) -> list[str]:
    """Return one for each clip. They are drawn apart from the lesions, so they hint at nothing."""
    rng = np.random.default_rng(patient)
    person = f"Synthetic patient, {rng.integers(50, 80)}, referred for {rng.choice(INDICATIONS)}."
    sites = rng.choice(SITES, CLIPS_PER_PATIENT, replace=False)
    return [f"{person} Site: {site}." for site in sites]
