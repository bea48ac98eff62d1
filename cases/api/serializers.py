import math
from typing import Any

from django.urls import reverse
from rest_framework import serializers

from cases.core.parameters import PRESETS
from cases.models import Case, Collection, Label, Upload, UploadEntry
from jobs.models import Job


def finite(value: float) -> None:
    if not math.isfinite(value):
        raise serializers.ValidationError("A finite number is required.")


class LabelSerializer(serializers.ModelSerializer[Label]):
    class Meta:
        model = Label
        fields = ["name", "positive"]


class CollectionSerializer(serializers.ModelSerializer[Collection]):
    labels = LabelSerializer(many=True)

    class Meta:
        model = Collection
        fields = ["id", "name", "description", "criteria", "synthetic", "labels"]


class NewCollectionSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=100)
    negative = serializers.CharField(max_length=100)
    positive = serializers.CharField(max_length=100)
    preset = serializers.ChoiceField(list(PRESETS), required=False)


class CaseSerializer(serializers.ModelSerializer[Case]):
    diagnosis = serializers.CharField(source="label.name")
    subtype = serializers.CharField(allow_null=True)
    patient = serializers.CharField()
    media_url = serializers.SerializerMethodField()

    class Meta:
        model = Case
        fields = [
            *("id", "name", "patient", "diagnosis", "subtype", "explanation"),
            *("microns_per_pixel", "key_time", "retired", "media_url"),
        ]

    def get_media_url(self, case: Case) -> str | None:
        return reverse("api_case_media", args=[case.pk]) if case.kind else None


class CaseChangeSerializer(serializers.Serializer[None]):
    diagnosis = serializers.CharField()
    subtype = serializers.CharField(max_length=100, allow_blank=True, allow_null=True)
    reason = serializers.CharField(help_text="Needed when the diagnosis changes.")
    patient = serializers.CharField(max_length=200)
    explanation = serializers.CharField(allow_blank=True)
    microns_per_pixel = serializers.FloatField(
        min_value=0.001, max_value=1000, allow_null=True, validators=[finite]
    )
    key_time = serializers.FloatField(min_value=0, allow_null=True, validators=[finite])
    retired = serializers.BooleanField()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs:
            raise serializers.ValidationError(f"Send any of {', '.join(self.fields)}.")
        return attrs


class FilesSerializer(serializers.Serializer[None]):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)


class EntrySerializer(serializers.ModelSerializer[UploadEntry]):
    class Meta:
        model = UploadEntry
        fields = ["row", "name", "file", "outcome", "message", "case"]


class UploadSerializer(serializers.ModelSerializer[Upload]):
    entries = EntrySerializer(many=True)

    class Meta:
        model = Upload
        fields = ["id", "name", "job", "created_at", "entries"]


class JobSerializer(serializers.ModelSerializer[Job]):
    failed_steps = serializers.IntegerField()

    class Meta:
        model = Job
        fields = ["id", "title", "state", "done", "total", "error", "failed_steps", "created_at"]
