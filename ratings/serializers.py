import math
from typing import Any

from rest_framework import serializers
from rest_framework.fields import BooleanField, CharField, DictField, IntegerField, ListField

from common.text import tidy
from ratings.models import Expertise, RatingImport, Reader


def _text(**options: Any) -> CharField:
    return CharField(allow_blank=True, **options)


def _expertise() -> serializers.ChoiceField:
    return serializers.ChoiceField(Expertise.choices, allow_blank=True)


class RatingFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


class ChoicesSerializer(serializers.Serializer[Any]):
    """The options of the command import_ratings."""

    sheet = _text(required=False)
    columns = DictField(child=_text(), required=False, help_text="By column: ROLE or ROLE:NAME")
    values = DictField(
        child=_text(),
        required=False,
        help_text="By value: a label, a subtype, correct, wrong, or empty to skip",
    )
    threshold = serializers.FloatField(required=False, allow_null=True)
    rows = DictField(
        child=ListField(child=_text()), required=False, help_text="By column: the values to keep"
    )
    keep = serializers.ChoiceField(["first", "last"], allow_blank=True, required=False)
    expertise = DictField(child=_expertise(), required=False, help_text="By reader or job title")
    new_readers = BooleanField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not math.isfinite(attrs.get("threshold") or 0):
            raise serializers.ValidationError({"threshold": "A finite number is required."})
        # Keys get none of CharField's checks, and PostgreSQL cannot store every character.
        return {
            name: {tidy(key.encode(errors="replace").decode()): item for key, item in value.items()}
            if isinstance(value, dict)
            else value
            for name, value in attrs.items()
        }


class _FiguresSerializer(serializers.Serializer[Any]):
    layout = CharField()
    count = IntegerField()
    wrong = IntegerField()
    readers = IntegerField()
    cases = IntegerField()
    added = IntegerField()
    changed = IntegerField()
    notices = ListField(child=CharField())


class RatingSummarySerializer(_FiguresSerializer):
    import_id = IntegerField(allow_null=True)


class RatingColumnSerializer(serializers.Serializer[Any]):
    letter = CharField()
    heading = CharField()
    role = CharField()
    about = CharField(help_text="The reader, case or diagnosis that the heading names")


class RatingPreviewSerializer(_FiguresSerializer):
    id = IntegerField()
    problems = ListField(child=CharField(), help_text="Each must be settled before confirming")
    sheets = ListField(child=CharField())
    columns = RatingColumnSerializer(many=True)
    values = DictField(child=_text(allow_null=True), help_text="Null where a value needs mapping")
    rows = DictField(child=ListField(child=_text()), help_text="Values to choose rows by")
    expertise = DictField(child=_expertise())
    choices = ChoicesSerializer()


class RatingImportSerializer(serializers.ModelSerializer[RatingImport]):
    in_use = IntegerField(read_only=True)

    class Meta:
        model = RatingImport
        fields = ["id", "name", "layout", "count", "in_use", "readers", "created_at"]


class ReaderSerializer(serializers.ModelSerializer[Reader]):
    expertise = _expertise()
    count = IntegerField(read_only=True)
    wrong = IntegerField(read_only=True)

    class Meta:
        model = Reader
        fields = ["id", "name", "expertise", "count", "wrong"]
        read_only_fields = ["name"]
