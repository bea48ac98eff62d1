"""The package format, as described in docs/packages.md. Every package is checked against it."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from cases.marks.schema import Mark
from common import limits
from common.errors import Refusal
from common.text import counted, fold, plain_name, quoted, tidy

FORMAT = "endoquiz-collection"
# Raised only when an older reader would misread a package. New keys and sections need no new one.
VERSION = 1
INDEX = "collection.json"
NOT_A_PACKAGE = "This zip is not a shared EndoQuiz collection."

Item = TypeVar("Item")


def _name(text: str) -> str:
    if not (name := plain_name(tidy(text))):
        raise ValueError("A name cannot be empty")
    return name


def _storable(text: str) -> str:
    return text.replace("\x00", "")


Items = Annotated[list[Item], Field(fail_fast=True)]  # a million faults need no million messages
ShortName = Annotated[str, Field(max_length=100), AfterValidator(_name)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_name)]
Text = Annotated[str, Field(max_length=limits.MAX_PACKAGE_TEXT), AfterValidator(_storable)]
PixelSize = Annotated[float, Field(gt=0, le=1e6)]
Coordinate = Annotated[float, Field(ge=-100, le=100)]  # 0 to 1 across the picture
Corner = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]
Polygon = Annotated[Items[Corner], Field(min_length=3, max_length=limits.MAX_PACKAGE_CORNERS)]
Box = Annotated[list[Coordinate], Field(min_length=4, max_length=4)]
Expertise = Literal["expert", "non_expert"]


class Model(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="ignore")


class Header(Model):
    format: str = ""
    version: int = Field(ge=1)


class About(Model):
    name: ShortName
    description: Text = ""
    criteria: Text = ""
    credit: Text = ""
    synthetic: bool = False
    parameters: dict[ShortName, bool | int | float | ShortName] = {}


class Class(Model):
    name: ShortName
    positive: bool = False
    subtypes: Items[ShortName] = Field([], max_length=limits.MAX_PACKAGE_CASES)


class Mask(Model):
    """What is black in a file, so that it is not analysed. See cases/media/masks.py."""

    field: Polygon | None = None
    boxes: Items[Box] = Field([], max_length=limits.MAX_MASK_BOXES)


class File(Model):
    path: Name
    shown: Literal["question", "context", "feedback"] = "question"
    key_time: Annotated[float, Field(ge=0, le=1e6)] | None = None
    microns_per_pixel: PixelSize | None = None
    mask: Mask | None = None
    annotations: Items[Mark] = Field([], max_length=limits.MAX_MARKS)


class Case(Model):
    name: Name
    patient: Name
    diagnosis: ShortName
    subtype: ShortName | None = None
    history: Text = ""
    explanation: Text = ""
    microns_per_pixel: PixelSize | None = None
    features: Items[float] = Field([], max_length=limits.MAX_TABLE_COLUMNS)
    media: Items[File] = Field([], max_length=limits.MAX_FILES_IN_CASE)


class Rating(Model):
    case: Name
    diagnosis: ShortName
    subtype: ShortName | None = None


class Reader(Model):
    name: Name
    expertise: Expertise | None = None
    ratings: Items[Rating]


class Count(Model):
    case: Name
    expertise: Expertise | None = None
    votes: dict[ShortName, int]


class Ratings(Model):
    """Whether these agree with the cases is checked by `store_rating_set`."""

    readers: Items[Reader] = []
    counts: Items[Count] = []


class LessonPage(Model):
    title: Annotated[str, Field(max_length=200), AfterValidator(_storable)] = ""
    text: Annotated[str, Field(max_length=limits.MAX_LESSON_TEXT), AfterValidator(_storable)] = ""
    criteria: bool = False
    cases: Items[Name] = Field([], max_length=limits.MAX_CASES_ON_PAGE)


class Lesson(Model):
    title: Name
    first: bool = False
    automatic: bool = False
    pages: Items[LessonPage] = Field([], max_length=limits.MAX_LESSON_PAGES)


class Package(Header):
    """The header and a field for each of `SECTIONS`. A section that is added needs a default."""

    collection: About
    classes: Items[Class] = Field(min_length=1, max_length=limits.MAX_CLASSES)
    cases: Items[Case] = Field(min_length=1, max_length=limits.MAX_PACKAGE_CASES)
    ratings: Ratings = Ratings()
    lessons: Items[Lesson] = Field([], max_length=limits.MAX_LESSONS)

    @property
    def files(self) -> list[File]:
        return [file for case in self.cases for file in case.media]

    @property
    def summary(self) -> str:
        ratings = sum(len(reader.ratings) for reader in self.ratings.readers)
        ratings += sum(sum(count.votes.values()) for count in self.ratings.counts)
        numbers = {"case": len(self.cases), "file": len(self.files), "rating": ratings}
        return ", ".join(counted(number, noun) for noun, number in numbers.items())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if fault := next(self._faults(), None):
            raise ValueError(fault)
        return self

    def _faults(self) -> Iterator[str]:
        yield from _repeats("class", (each.name for each in self.classes))
        for each in self.classes:
            yield from _repeats("subtype", each.subtypes)
        yield from _repeats("case", (case.name for case in self.cases))
        yield from _repeats("file", (file.path for file in self.files))
        yield from _repeats("reader", (reader.name for reader in self.ratings.readers))
        subtypes = {each.name: {None, *each.subtypes} for each in self.classes}
        for case in self.cases:
            if case.subtype not in subtypes.get(case.diagnosis, ()):
                yield f"The diagnosis of {quoted(case.name)} is not among the classes and subtypes"
            if not (case.features or any(file.shown == "question" for file in case.media)):
                yield f"The case {quoted(case.name)} has neither a question nor features"
        if len({len(case.features) for case in self.cases} - {0}) > 1:
            yield "The cases have different numbers of features"
        yield from self._lesson_faults()

    def _lesson_faults(self) -> Iterator[str]:
        if sum(lesson.first for lesson in self.lessons) > 1:
            yield "More than one lesson is the first"
        names = {case.name for case in self.cases}
        for lesson in self.lessons:
            if lesson.automatic and (lesson.pages or not lesson.first):
                yield "Only the first lesson can be automatic, and then it has no pages"
            for page in lesson.pages:
                yield from _repeats("case", page.cases)
                for name in sorted(set(page.cases) - names):
                    yield f"The lesson {quoted(lesson.title)} shows an unknown case {quoted(name)}"


def _repeats(noun: str, names: Iterable[str]) -> Iterator[str]:
    seen: set[str] = set()
    for name in names:
        if fold(name) in seen:
            yield f"The {noun} {quoted(name)} is listed twice"
        seen.add(fold(name))


def parse(index: bytes) -> Package:
    """Read `INDEX`. The version comes first, since a newer one may differ in anything else."""
    try:
        header = Header.model_validate_json(index)
        if header.format != FORMAT:
            raise Refusal(NOT_A_PACKAGE)
        if header.version > VERSION:
            raise Refusal(
                f"The package is of version {header.version}, and this EndoQuiz reads up to "
                f"version {VERSION}. Upgrade EndoQuiz first."
            )
        return Package.model_validate_json(index)
    except ValidationError as error:
        raise Refusal(f"The package's {INDEX} cannot be used. {first_fault(error)}") from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors(include_input=False)[0]
    place = ".".join(map(str, fault["loc"]))
    message = fault["msg"].removeprefix("Value error, ")
    return f"At {quoted(tidy(place))}: {message}." if place else f"{message}."
