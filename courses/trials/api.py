from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import current_user
from courses.access import own_invitation
from courses.models import Participant
from courses.trials import participation
from courses.trials.design import Design
from courses.trials.statuses import Status, standing_of


class OwnTrialSerializer(serializers.Serializer[Participant]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    course = serializers.CharField()
    collection = serializers.CharField()
    exam = serializers.IntegerField(help_text="Its id.")
    cases = serializers.IntegerField(help_text="In its assignment.")
    consent_text = serializers.CharField()
    version = serializers.CharField(help_text="Of the text and the number of cases.")
    status = serializers.ChoiceField(Status.choices)
    ended_at = serializers.DateTimeField(allow_null=True)

    def to_representation(self, person: Participant) -> dict[str, Any]:
        trial, design = person.trial, Design.of(person.trial)
        values: Any = {
            "id": trial.pk,
            "name": trial.name,
            "course": trial.course.name,
            "collection": trial.collection.name,
            "exam": trial.exam_id,
            "cases": design.cases,
            "consent_text": trial.consent_text,
            "version": design.consent_version,
            "status": standing_of(person).status,
            "ended_at": trial.ended_at,
        }
        return super().to_representation(values)


class ConsentSerializer(serializers.Serializer[Any]):
    version = serializers.CharField(help_text="Of the text that was shown.")


class OwnTrials(ListAPIView[Participant]):
    """The trials that you have been invited to, newest first."""

    serializer_class = OwnTrialSerializer

    def get_queryset(self) -> QuerySet[Participant]:
        return participation.invitations_of(current_user(self.request))


class Consent(APIView):
    @extend_schema(request=ConsentSerializer, responses=OwnTrialSerializer)
    def post(self, request: Request, trial_id: int) -> Response:
        """Consent. Once the trial is running, this also allocates you if you are `waiting`."""
        user = current_user(request)
        trial, body = own_invitation(user, trial_id).trial, ConsentSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        person = participation.consent(trial, user, body.validated_data["version"])
        return Response(OwnTrialSerializer(person).data)


class Decline(APIView):
    @extend_schema(request=None, responses=OwnTrialSerializer)
    def post(self, request: Request, trial_id: int) -> Response:
        """Decline. 409 once you are allocated."""
        user = current_user(request)
        person = participation.decline(own_invitation(user, trial_id).trial, user)
        return Response(OwnTrialSerializer(person).data)


class Withdraw(APIView):
    @extend_schema(request=None, responses=OwnTrialSerializer)
    def post(self, request: Request, trial_id: int) -> Response:
        """Withdraw your consent. Once you are allocated, this is final."""
        user = current_user(request)
        person = participation.withdraw(own_invitation(user, trial_id).trial, user)
        return Response(OwnTrialSerializer(person).data)
