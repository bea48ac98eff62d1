import math
from typing import Any
from uuid import UUID

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import current_user
from common.web.files import send_file
from quiz.case_files import (
    FILE_PARAMETER,
    AnsweredFileSerializer,
    CaseMarksSerializer,
    requested_file,
)
from quiz.feedback.services import MAX_COMMENT_LENGTH, Feedback, dispute_case
from quiz.models import Answer, Confidence
from quiz.taking.answering import record_answer
from quiz.visibility import example_files, item_files, own_item

_MEDIA = {(status, "*/*"): OpenApiTypes.BINARY for status in (200, 206)}


class AnswerSerializer(serializers.Serializer[Any]):
    choice = serializers.CharField()
    confidence = serializers.ChoiceField(
        Confidence.choices, required=False, allow_blank=True, allow_null=True
    )
    subtype = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    seconds = serializers.FloatField(
        required=False, allow_null=True, help_text="By default, the time since the item was drawn."
    )

    def validate_seconds(self, seconds: float | None) -> float | None:
        if seconds is not None and not 0 <= seconds < math.inf:
            raise serializers.ValidationError("Give a time of 0 seconds or more.")
        return seconds


class ExampleSerializer(serializers.Serializer[Any]):
    diagnosis = serializers.CharField(source="case.label")
    subtype = serializers.CharField(source="case.subtype", allow_null=True)
    explanation = serializers.CharField(source="case.explanation")
    distance = serializers.FloatField()
    media_url = serializers.CharField()


class FeedbackSerializer(serializers.Serializer[Any]):
    correct = serializers.BooleanField(source="answer.correct")
    diagnosis = serializers.CharField(source="case.label")
    corrected_from = serializers.CharField(
        allow_null=True, help_text="The diagnosis when the case was drawn, if it has changed."
    )
    subtype = serializers.CharField(source="case.subtype", allow_null=True)
    explanation = serializers.CharField(source="case.explanation")
    key_time = serializers.FloatField(
        allow_null=True, help_text="The first file's key frame, in seconds."
    )
    difficulty = serializers.FloatField(
        allow_null=True, help_text="As it stood when the case was drawn. Null during a trial."
    )
    similar = ExampleSerializer(many=True)
    same_class = ExampleSerializer(allow_null=True, help_text="The nearest of the true diagnosis.")
    other_class = ExampleSerializer(
        allow_null=True, help_text="The nearest of another diagnosis: after a miss, the chosen one."
    )
    media = AnsweredFileSerializer(many=True, help_text="The question's files, then any further.")
    annotations = CaseMarksSerializer(source="media")


_FEEDBACK = FeedbackSerializer()  # shared, since each new one copies all its fields


class ReceiptSerializer(serializers.Serializer[Any]):
    """All that an exam replies."""

    recorded = serializers.BooleanField()


class FlagSerializer(serializers.Serializer[Any]):
    comment = serializers.CharField(max_length=MAX_COMMENT_LENGTH, allow_blank=True, default="")


class GiveAnswer(APIView):
    @extend_schema(
        request=AnswerSerializer,
        responses=PolymorphicProxySerializer(
            "AnswerReply", [FeedbackSerializer, ReceiptSerializer], resource_type_field_name=None
        ),
    )
    def post(self, request: Request, item_id: UUID) -> HttpResponseBase:
        """The same answer again gets the same reply; a different one gets 409."""
        body = AnswerSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        given = {name: value for name, value in body.validated_data.items() if value is not None}
        return self.reply(record_answer(current_user(request), item_id, **given))

    def reply(self, answer: Answer) -> HttpResponseBase:
        if not answer.item.quiz.is_practice:
            return Response({"recorded": True})
        return Response(_FEEDBACK.to_representation(Feedback(answer)))


class DisputeCase(APIView):
    @extend_schema(request=FlagSerializer, responses={204: None})
    def post(self, request: Request, item_id: UUID) -> Response:
        """Tell the instructor that you doubt the diagnosis of a case that you have answered."""
        body = FlagSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        dispute_case(own_item(current_user(request), item_id), body.validated_data["comment"])
        return Response(status=204)


class ItemMedia(APIView):
    @extend_schema(parameters=[FILE_PARAMETER], responses=_MEDIA)
    def get(self, request: Request, item_id: UUID) -> HttpResponseBase:
        """The clip or still. Honours `Range`."""
        files = item_files(own_item(current_user(request), item_id))
        return send_file(request, requested_file(request, files).playable_path)


class ExampleMedia(APIView):
    @extend_schema(parameters=[FILE_PARAMETER], responses=_MEDIA)
    def get(self, request: Request, item_id: UUID, number: int) -> HttpResponseBase:
        """A case shown in an answer's feedback. Honours `Range`."""
        files = example_files(own_item(current_user(request), item_id), number)
        return send_file(request, requested_file(request, files).playable_path)
