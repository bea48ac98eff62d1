"""The settings of the method, as kept by a collection and changed with `--set NAME=VALUE`."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from importlib.util import find_spec
from typing import Any, Self

from common.errors import Refusal

BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}


def has_dinov2() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def require_dinov2() -> None:
    if not has_dinov2():
        raise Refusal(
            "descriptor=dinov2 needs PyTorch. Install EndoQuiz with its extra: endoquiz[dinov2]."
        )


def _setting(default: Any, label: str, help: str, **limits: Any) -> Any:
    """Return a dataclass field with form metadata. `limits` are `min` and `max`, or `choices`."""
    return field(default=default, metadata={"label": label, "help": help, **limits})


@dataclass(frozen=True)
class Parameters:
    descriptor: str = _setting(
        "sift",
        "Descriptor",
        "How tissue is described: dense SIFT as in the paper, or the DINOv2 neural network.",
        choices=("sift", "dinov2"),
    )
    radius: int = _setting(
        30, "Disk radius", "In pixels. A disk should cover one telling pattern.", min=4, max=500
    )
    second_radius: int = _setting(
        0,
        "Second disk radius",
        "In pixels, to describe two scales at once with SIFT; 0 for one scale.",
        min=0,
        max=500,
    )
    step: int = _setting(20, "Grid step", "Pixels between neighbouring disks.", min=4, max=500)
    words: int = _setting(
        100, "Visual words", "Size of the vocabulary of each scale.", min=2, max=2000
    )
    seed: int = _setting(
        0, "Seed", "The same seed and cases give the same result.", min=0, max=2**31 - 1
    )
    mosaics: bool = _setting(
        False, "Retrieve on mosaics", "Describe each clip's mosaics instead of its frames."
    )
    word_weighting: str = _setting(
        "none",
        "Word weighting",
        "Weight words by how well they separate the classes, or keep only the best.",
        choices=("none", "fisher", "selection"),
    )
    outlier_removal: bool = _setting(
        False, "Remove outliers", "Pass over neighbours whose words are arranged differently."
    )
    vote_k: int = _setting(
        5, "Neighbours that vote", "How many similar cases classify a case.", min=1, max=50
    )
    theta: float = _setting(
        0.0,
        "Vote threshold θ",
        "Lower values call more cases positive: more sensitive, less specific.",
        min=-1,
        max=1,
    )
    alpha_k: int = _setting(
        10,
        "Neighbours for α",
        "How many similar cases the paper’s α counts. No level uses α.",
        min=1,
        max=50,
    )
    positive_weight: float = _setting(
        1.0,
        "Positive weight for α",
        "How much a positive neighbour counts against a negative one. No level uses α.",
        min=0.01,
        max=100,
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            _check(setting, getattr(self, setting.name))
        if 0 < self.second_radius < 4:
            raise Refusal("second_radius must be 0, for one scale, or at least 4.")

    @property
    def radii(self) -> tuple[int, ...]:
        if self.second_radius in (0, self.radius):
            return (self.radius,)
        return (self.radius, self.second_radius)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with the named settings changed. Values may be text, as typed."""
        settings = {setting.name: setting for setting in fields(self)}
        values = {}
        for typed_name, value in changes.items():
            name = _setting_name(typed_name)
            if name not in settings:
                raise Refusal(
                    f"There is no setting “{typed_name}”. The settings are {', '.join(settings)}."
                )
            values[name] = _parse(settings[name], str(value).strip().lower())
        return replace(self, **values)


def sets_scale(changes: Mapping[str, Any]) -> bool:
    """Whether changes for `Parameters.updated` name the disks' size or spacing."""
    return any(_setting_name(name) in ("radius", "second_radius", "step") for name in changes)


def _setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def _parse(setting: Field[Any], text: str) -> Any:
    kind: type = type(setting.default)
    try:
        return BOOLEANS[text] if kind is bool else kind(text)
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number", float: "a number such as 0.5"}
        raise Refusal(f"{setting.name} must be {expected[kind]}, not “{text}”.") from None


def _check(setting: Field[Any], value: Any) -> None:
    limits = setting.metadata
    if "choices" in limits and value not in limits["choices"]:
        raise Refusal(f"{setting.name} must be {' or '.join(limits['choices'])}, not “{value}”.")
    if "min" in limits and not limits["min"] <= value <= limits["max"]:
        raise Refusal(
            f"{setting.name} must be between {limits['min']} and {limits['max']}, not {value}."
        )


# The papers' values, to pass to `Parameters.updated`.
PRESETS: dict[str, dict[str, str]] = {
    "colon": {"radius": "60", "positive_weight": "6"},
    "barrett": {"radius": "20", "positive_weight": "0.4"},
}
