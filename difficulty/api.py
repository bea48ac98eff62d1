from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import InstructorView
from accounts.audit.recording import exported
from cases.access import managed_collection
from difficulty.lists import LISTS, evaluation, listed_cases
from difficulty.models import CaseDifficulty
from retrieval.comparison.api import AnalysedClassSerializer


class ReportSerializer(serializers.Serializer[object]):
    collection = serializers.CharField()
    synthetic = serializers.BooleanField()
    cases = serializers.IntegerField()
    patients = serializers.IntegerField()
    trust = serializers.DictField(help_text="`grade` and `sentence`")
    retrieval = serializers.DictField()
    ratings = serializers.DictField(help_text="`count`, `wrong`, `readers` and `kappa`")
    difficulty = serializers.DictField(help_text="For `all`, `expert` and `non_expert`")
    readers = serializers.ListField(child=serializers.DictField())
    trainees = serializers.DictField(
        allow_null=True, help_text="The prediction against trainees' answers, with its own `trust`"
    )
    classes = AnalysedClassSerializer(
        many=True, help_text="The order of `confusion` and `by_class`"
    )
    outdated = serializers.BooleanField(
        help_text="Whether the levels in use are newer than those that these figures describe"
    )


class DifficultyQuerySerializer(serializers.Serializer[object]):
    show = serializers.ChoiceField(list(LISTS.items()), default="hardest")


class CaseDifficultySerializer(serializers.ModelSerializer[CaseDifficulty]):
    id = serializers.IntegerField(source="case_id")
    case = serializers.CharField(source="case.name")
    diagnosis = serializers.CharField(source="case.label.name")
    interval = serializers.ListField(child=serializers.FloatField(), help_text="95%")
    contradicted = serializers.BooleanField()

    class Meta:
        model = CaseDifficulty
        fields = [
            *("id", "case", "diagnosis", "alpha", "beta", "predicted", "difficulty", "interval"),
            *("ratings", "ratings_wrong", "ratings_share"),
            *("answers", "answers_wrong", "answers_share", "contradicted"),
        ]


class Report(InstructorView):
    @extend_schema(responses=ReportSerializer)
    def get(self, request: Request, collection_id: int) -> Response:
        """The dashboard's figures, as `evaluate --json` prints them. 409 until they exist."""
        collection = managed_collection(request, collection_id)
        return exported(Response(evaluation(collection)), "evaluation", collection)


@extend_schema(parameters=[DifficultyQuerySerializer])
class Difficulties(InstructorView, generics.ListAPIView[CaseDifficulty]):
    """Each case's working difficulty and what it rests on."""

    serializer_class = CaseDifficultySerializer
    queryset = CaseDifficulty.objects.none()

    def get_queryset(self) -> QuerySet[CaseDifficulty]:
        collection = managed_collection(self.request, self.kwargs["collection_id"])
        query = DifficultyQuerySerializer(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        return listed_cases(collection, query.validated_data["show"])

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        collection = managed_collection(request, kwargs["collection_id"])
        return exported(super().list(request), "difficulties", collection)
