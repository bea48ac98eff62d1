import math
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import InstructorView, current_user
from accounts.audit.recording import exported
from cases.access import managed_case, managed_collection, managed_media
from cases.editing.services import edit_case
from cases.models import Case
from common.limits import LARGEST_PIXEL, SMALLEST_PIXEL
from common.web.files import send_file


def finite(value: float) -> None:
    if not math.isfinite(value):
        raise serializers.ValidationError("A finite number is required.")


class CaseSerializer(serializers.ModelSerializer[Case]):
    diagnosis = serializers.CharField(source="label.name")
    subtype = serializers.CharField(allow_null=True)
    patient = serializers.CharField()
    key_time = serializers.FloatField(source="cover.key_time", allow_null=True, default=None)
    media_url = serializers.SerializerMethodField()

    class Meta:
        model = Case
        fields = [
            *("id", "name", "patient", "diagnosis", "subtype", "explanation"),
            *("microns_per_pixel", "key_time", "retired", "media_url", "history"),
        ]

    def get_media_url(self, case: Case) -> str | None:
        return reverse("api_case_media", args=[case.pk]) if case.cover else None


class CaseChangeSerializer(serializers.Serializer[None]):
    diagnosis = serializers.CharField()
    subtype = serializers.CharField(max_length=100, allow_blank=True, allow_null=True)
    reason = serializers.CharField(help_text="Needed when the diagnosis changes.")
    patient = serializers.CharField(max_length=200)
    explanation = serializers.CharField(allow_blank=True)
    microns_per_pixel = serializers.FloatField(
        min_value=SMALLEST_PIXEL, max_value=LARGEST_PIXEL, allow_null=True, validators=[finite]
    )
    key_time = serializers.FloatField(min_value=0, allow_null=True, validators=[finite])
    history = serializers.CharField(allow_blank=True)
    retired = serializers.BooleanField()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs:
            raise serializers.ValidationError(f"Send any of {', '.join(self.fields)}.")
        return attrs


class Cases(InstructorView, ListAPIView[Case]):
    serializer_class = CaseSerializer
    queryset = Case.objects.none()

    def get_queryset(self) -> QuerySet[Case]:
        cases = managed_collection(self.request, self.kwargs["collection_id"]).cases
        return (
            cases.select_related("patient", "label", "subtype")
            .prefetch_related("media")
            .order_by("name")
        )

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        collection = managed_collection(request, kwargs["collection_id"])
        return exported(super().list(request), "cases", collection)


class OneCase(InstructorView):
    serializer_class = CaseSerializer

    def get(self, request: Request, case_id: int) -> Response:
        return Response(self.serializer_class(managed_case(request, case_id)).data)

    @extend_schema(request=CaseChangeSerializer)
    def patch(self, request: Request, case_id: int) -> Response:
        case = managed_case(request, case_id)
        body = CaseChangeSerializer(data=request.data, partial=True)
        body.is_valid(raise_exception=True)
        edit_case(case, current_user(request), **body.validated_data)
        return Response(self.serializer_class(case).data)


class CaseMedia(InstructorView):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        return send_file(request, managed_media(request, case_id).playable_path)
