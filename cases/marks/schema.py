"""Marks on a file as they are stored. docs/marks.md describes the format."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from common import limits
from common.errors import Refusal
from common.text import plain_name, tidy

VERSION = 1

MarkJson = dict[str, Any]

# From 0 to 1 across the upright original. A mark that follows its tissue may overhang an edge.
Coordinate = Annotated[float, Field(ge=-1, le=2), AfterValidator(lambda x: round(x, 5) + 0.0)]
Point = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]


class Mark(BaseModel):
    """An arrow from its first point to its second, a circle around its first point and through
    its second, or a closed outline. `time` is when its frame begins in the original, in seconds.
    """

    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="ignore")

    shape: Literal["arrow", "circle", "outline"]
    label: Annotated[
        str,
        Field(max_length=limits.MAX_MARK_LABEL),
        AfterValidator(lambda text: plain_name(tidy(text))),
    ] = ""
    time: Annotated[float, Field(ge=0, le=1e6), AfterValidator(lambda t: round(t, 6) + 0.0)] = 0.0
    points: Annotated[list[Point], Field(max_length=limits.MAX_MARK_POINTS, fail_fast=True)]

    @model_validator(mode="after")
    def _has_extent(self) -> Self:
        distinct = len(set(map(tuple, self.points)))
        if self.shape == "outline" and distinct < 3:
            raise ValueError("An outline needs at least three different points")
        if self.shape != "outline" and not distinct == len(self.points) == 2:
            raise ValueError("An arrow or a circle needs two different points")
        return self


def checked_marks(marks: object) -> list[MarkJson]:
    """Return marks in their stored form, or refuse and name the first fault."""
    if not isinstance(marks, list):
        raise Refusal("The marks must be a list.")
    if len(marks) > limits.MAX_MARKS:
        raise Refusal(f"A file can have at most {limits.MAX_MARKS} marks.")
    checked = []
    for number, mark in enumerate(marks, 1):
        try:
            checked.append(Mark.model_validate(mark).model_dump())
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            place = "".join(f", {name}" for name in fault["loc"][:1])
            message = fault["msg"].removeprefix("Value error, ")
            raise Refusal(f"Mark {number}{place}: {message}.") from None
    return checked


def to_document(marks: Iterable[MarkJson]) -> dict[str, Any] | None:
    """Return what `Media.marks` holds."""
    listed = list(marks)
    return {"version": VERSION, "marks": listed} if listed else None


def from_document(document: dict[str, Any] | None) -> list[MarkJson]:
    """Return the marks in `Media.marks`. Those of a later version would be misread, so are none."""
    return document["marks"] if document and document["version"] == VERSION else []


def at_pace(document: dict[str, Any] | None, pace: float) -> dict[str, Any] | None:
    """Return `Media.marks` with times that stay on their frames under a corrected frame rate."""
    retimed = [mark | {"time": round(mark["time"] * pace, 6)} for mark in from_document(document)]
    return to_document(retimed) or document
