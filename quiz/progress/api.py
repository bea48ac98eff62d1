"""The progress API, and the serializers of proportions that exams share."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import current_user
from cases.access import open_collection
from quiz.progress.services import RECENT_ANSWERS, missed_answers, progress

_MISSES_LISTED = 100


class ProportionSerializer(serializers.Serializer[Any]):
    """With Wilson's 95% interval. The last three are null while `total` is 0."""

    hits = serializers.IntegerField()
    total = serializers.IntegerField()
    value = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(source="estimate.low", allow_null=True)
    high = serializers.FloatField(source="estimate.high", allow_null=True)


class ConfusionSerializer(serializers.Serializer[Any]):
    classes = serializers.ListField(child=serializers.CharField())
    counts = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="A row for each true class, and a column for each chosen one.",
    )


class DiagnosticFiguresSerializer(serializers.Serializer[Any]):
    """All but accuracy rest on no answer unless some classes are positive and some are not."""

    accuracy = ProportionSerializer()
    sensitivity = ProportionSerializer()
    specificity = ProportionSerializer()
    npv = ProportionSerializer()


class TraineeFiguresSerializer(DiagnosticFiguresSerializer):
    high_confidence_accuracy = ProportionSerializer()
    low_confidence_accuracy = ProportionSerializer()
    high_confidence_npv = ProportionSerializer()
    high_confidence_share = ProportionSerializer()


class IntervalSerializer(serializers.Serializer[Any]):
    value = serializers.FloatField()
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)


class CurvePointSerializer(serializers.Serializer[Any]):
    answers = serializers.IntegerField()
    ability = serializers.FloatField(help_text="In logits.")
    ability_sd = serializers.FloatField()
    expected_accuracy = IntervalSerializer(allow_null=True)


class WithPhysiciansSerializer(serializers.Serializer[Any]):
    cases = serializers.IntegerField()
    trainee = DiagnosticFiguresSerializer()
    physicians = DiagnosticFiguresSerializer()


class MissSerializer(serializers.Serializer[Any]):
    item = serializers.UUIDField(source="item_id")
    choice = serializers.CharField()
    confidence = serializers.CharField()
    diagnosis = serializers.CharField(source="item.case.label")
    answered_at = serializers.DateTimeField()


class ProgressSerializer(serializers.Serializer[Any]):
    answers = serializers.IntegerField()
    level = serializers.IntegerField(source="level.number", allow_null=True)
    curve = CurvePointSerializer(many=True, help_text="Thinned to at most 200 points.")
    figures = TraineeFiguresSerializer()
    recent = TraineeFiguresSerializer(help_text=f"The last {RECENT_ANSWERS} counted answers.")
    comparison = WithPhysiciansSerializer(allow_null=True)
    review = MissSerializer(many=True, help_text=f"Up to {_MISSES_LISTED}, confident ones first.")
    confusion = ConfusionSerializer()


class OwnProgress(APIView):
    @extend_schema(responses=ProgressSerializer)
    def get(self, request: Request, collection_id: int) -> Response:
        """Your progress in practice. Exams play no part in it."""
        user, collection = current_user(request), open_collection(request, collection_id)
        missed = missed_answers(user, collection).select_related("choice", "item__case__label")
        found = vars(progress(user, collection)) | {"review": missed[:_MISSES_LISTED]}
        return Response(ProgressSerializer(found).data)
