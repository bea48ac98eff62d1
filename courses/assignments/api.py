from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import current_user
from accounts.audit.recording import exported
from cases.collections.services import find_collection
from common.errors import Refusal
from common.limits import MAX_ASSIGNED_CASES
from common.text import quoted
from courses.access import own_assignment, taught_assignment, taught_course
from courses.assignments.completion import Completion, Status, completion_tables, own_completions
from courses.assignments.recipients import assignments_of
from courses.assignments.services import create_assignment, start_or_resume
from courses.models import Assignment, Policy
from quiz.learning.levels import LEVELS
from quiz.lessons.services import lessons_of
from quiz.taking.api import QuizSerializer


class NewAssignmentSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100)
    collection = serializers.CharField(help_text="Its name.")
    lesson = serializers.CharField(allow_null=True, default=None, help_text="Its title.")
    cases = serializers.IntegerField(min_value=1, max_value=MAX_ASSIGNED_CASES)
    policy = serializers.ChoiceField(
        Policy.choices, required=False, help_text="By default adaptive, or level if one is given."
    )
    level = serializers.IntegerField(min_value=1, max_value=LEVELS, allow_null=True, default=None)
    due_at = serializers.DateTimeField(help_text="With no offset, in the installation's zone.")


class AssignmentSerializer(serializers.ModelSerializer[Assignment]):
    course = serializers.CharField()
    collection = serializers.CharField()
    lesson = serializers.CharField(source="open_lesson", allow_null=True, help_text="Its title.")

    class Meta:
        model = Assignment
        fields = [
            "id",
            "name",
            "course",
            "collection",
            "lesson",
            "cases",
            "policy",
            "level",
            "due_at",
        ]
        extra_kwargs = {"policy": {"allow_null": True, "help_text": "Null during a trial."}}

    def to_representation(self, assignment: Assignment) -> dict[str, Any]:
        hidden = {"policy": None, "level": None} if assignment.hides_policy else {}
        return super().to_representation(assignment) | hidden


class WorkSerializer(serializers.Serializer[Completion]):
    status = serializers.ChoiceField(Status.choices)
    lesson_finished_at = serializers.DateTimeField(allow_null=True)
    answered = serializers.IntegerField()
    finished_at = serializers.DateTimeField(allow_null=True)


class OwnAssignmentSerializer(WorkSerializer):
    assignment = AssignmentSerializer()


class CompletionSerializer(WorkSerializer):
    trainee = serializers.CharField(source="trainee.username")
    enrolled = serializers.BooleanField()
    correct = serializers.IntegerField(source="accuracy.hits")
    scored = serializers.IntegerField(source="accuracy.total", help_text="Without retired cases.")
    seconds = serializers.FloatField()


class OwnAssignments(ListAPIView[Assignment]):
    """The assignments that you have, the earliest due first, with your work on each."""

    serializer_class = OwnAssignmentSerializer  # type: ignore[assignment]

    def get_queryset(self) -> QuerySet[Assignment]:
        return assignments_of(current_user(self.request))

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        return own_completions(current_user(self.request), page)


class CourseAssignments(ListAPIView[Assignment]):
    """A course's assignments, for its instructors."""

    serializer_class = AssignmentSerializer

    def get_queryset(self) -> QuerySet[Assignment]:
        course = taught_course(current_user(self.request), self.kwargs["course_id"])
        return course.assignments.filter(arm=None).select_related("collection", "lesson", "arm")

    @extend_schema(
        description="Set an assignment.",
        request=NewAssignmentSerializer,
        responses={201: AssignmentSerializer},
    )
    def post(self, request: Request, course_id: int) -> Response:
        course = taught_course(current_user(request), course_id)
        body = NewAssignmentSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        fields = dict(body.validated_data)
        collection = find_collection(name := fields.pop("collection"))
        if collection is None or collection not in course.collections:
            raise Refusal(f"This course has no collection called {quoted(name)}.")
        if title := fields["lesson"]:
            found = [
                each for each in lessons_of(collection) if each.published and each.title == title
            ]
            if len(found) != 1:
                how_many = "several published lessons" if found else "no published lesson"
                raise Refusal(f"{collection} has {how_many} called {quoted(title)}.")
            fields["lesson"] = found[0]
        fields.setdefault("policy", Policy.LEVEL if fields["level"] else Policy.ADAPTIVE)
        made = create_assignment(course, collection, **fields)
        return Response(AssignmentSerializer(made).data, status=201)


class CompletionTable(ListAPIView[Any]):
    """Each trainee's work on an assignment, for the course's instructors."""

    serializer_class = CompletionSerializer

    def get_queryset(self) -> Any:
        assignment = taught_assignment(current_user(self.request), self.kwargs["assignment_id"])
        # By id, since a status can change between two pages.
        return sorted(completion_tables([assignment])[assignment], key=lambda row: row.trainee.pk)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        assignment = taught_assignment(current_user(request), kwargs["assignment_id"])
        detail = f"completion of assignment {assignment.pk}"
        return exported(super().list(request), detail, assignment.collection)


class Start(APIView):
    @extend_schema(request=None, responses=QuizSerializer)
    def post(self, request: Request, assignment_id: int) -> Response:
        """Start or resume the assignment's quiz. 409 before its lesson, and once it is finished."""
        user = current_user(request)
        quiz = start_or_resume(own_assignment(user, assignment_id), user)
        return Response(QuizSerializer(quiz).data)
