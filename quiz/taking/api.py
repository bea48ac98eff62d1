from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import current_user
from cases.collections.services import find_collection
from cases.models import Collection, Kind
from common.errors import Conflict
from quiz.case_files import FileSerializer, describe_files
from quiz.learning.levels import LEVELS
from quiz.models import Mode, Quiz
from quiz.models.quizzes import HIDDEN_MODE, POLICY_MODES
from quiz.taking.ending import end_quiz
from quiz.taking.next_item import next_item
from quiz.taking.starting import DEFAULT_LENGTH, MAX_LENGTH, start_quiz
from quiz.visibility import own_quiz, own_quizzes, question_files


class NewQuizSerializer(serializers.Serializer[Any]):
    collection = serializers.CharField(help_text="Its name.")
    level = serializers.IntegerField(
        min_value=1, max_value=LEVELS, allow_null=True, default=None, help_text="Omit it to adapt."
    )
    length = serializers.IntegerField(min_value=1, max_value=MAX_LENGTH, default=DEFAULT_LENGTH)
    review = serializers.BooleanField(default=False, help_text="Ask missed cases again.")
    policy = serializers.ChoiceField(
        [mode.value for mode in POLICY_MODES],
        allow_null=True,
        default=None,
        help_text="How cases are chosen, where there is no level and it is not a review.",
    )
    ask_subtype = serializers.BooleanField(default=False)


class QuizSerializer(serializers.ModelSerializer[Quiz]):
    collection = serializers.CharField(source="collection.name")
    mode = serializers.ChoiceField(
        [*Mode.values, HIDDEN_MODE], help_text=f"During a trial, `{HIDDEN_MODE}`."
    )
    open = serializers.BooleanField(source="is_open")

    class Meta:
        model = Quiz
        fields = [
            *("id", "collection", "mode", "level", "target_difficulty"),
            *("length", "answered", "open", "notice", "started_at"),
        ]

    def to_representation(self, quiz: Quiz) -> dict[str, Any]:
        hidden = {"mode": HIDDEN_MODE, "level": None, "target_difficulty": None}
        return super().to_representation(quiz) | (hidden if quiz.hides_mode else {})


class QuestionSerializer(serializers.Serializer[Any]):
    item = serializers.UUIDField()
    position = serializers.IntegerField(help_text="From 1.")
    length = serializers.IntegerField()
    media_url = serializers.CharField(help_text="This and the next three are of the first file.")
    kind = serializers.ChoiceField(Kind.choices)
    frame_rate = serializers.FloatField(help_text="0 for a still.")
    microns_per_pixel = serializers.FloatField(allow_null=True)
    choices = serializers.ListField(child=serializers.CharField())
    subtypes = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="Those on offer, for each choice.",
    )
    history = serializers.CharField(allow_blank=True)
    media = FileSerializer(many=True, help_text="The question's files, then those for context.")


class Quizzes(ListAPIView[Quiz]):
    """Your quizzes, newest first."""

    serializer_class = QuizSerializer

    def get_queryset(self) -> QuerySet[Quiz]:
        return own_quizzes(current_user(self.request)).order_by("-pk")

    @extend_schema(
        description="Start a quiz.", request=NewQuizSerializer, responses={201: QuizSerializer}
    )
    def post(self, request: Request) -> Response:
        body = NewQuizSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        user, options = current_user(request), dict(body.validated_data)
        named = find_collection(options.pop("collection"))
        collection = get_object_or_404(Collection.objects.open_to(user), pk=named and named.pk)
        return Response(QuizSerializer(start_quiz(user, collection, **options)).data, status=201)


class OneQuiz(APIView):
    @extend_schema(responses=QuizSerializer)
    def get(self, request: Request, quiz_id: int) -> Response:
        return Response(QuizSerializer(own_quiz(current_user(request), quiz_id)).data)


class EndQuiz(APIView):
    @extend_schema(request=None, responses=QuizSerializer)
    def post(self, request: Request, quiz_id: int) -> Response:
        """End a practice quiz early, keeping its answers."""
        return Response(QuizSerializer(end_quiz(current_user(request), quiz_id)).data)


class NextItem(APIView):
    @extend_schema(responses={200: QuestionSerializer, 204: None})
    def get(self, request: Request, quiz_id: int) -> Response:
        """The case to answer now, which stays the same until it is answered."""
        item = next_item(current_user(request), quiz_id)
        if item is None:
            return Response(status=204)
        choices = item.quiz.choices
        files = describe_files(question_files(item.case), reverse("api_item_media", args=[item.pk]))
        if not files:  # withdrawn since the item was read
            raise Conflict("The collection is changing. Try again in a moment.")
        return Response(
            {
                "item": item.pk,
                "position": item.position,
                "length": item.quiz.length,
                **{key: value for key, value in files[0].items() if key != "shown"},
                "choices": [choice["name"] for choice in choices],
                "subtypes": {choice["name"]: sorted(choice["subtypes"]) for choice in choices},
                "history": item.case.history,
                "media": files,
            }
        )
