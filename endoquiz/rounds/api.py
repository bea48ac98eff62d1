"""Rounds for those who manage the collection. A reader's routes are in reader.py."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import InstructorView, current_user
from accounts.audit.recording import exported
from cases.access import managed, managed_collection
from cases.models import Collection
from common import limits
from endoquiz.rounds.exposure import exposures
from endoquiz.rounds.links import link_of
from endoquiz.rounds.suggesting import suggested_cases
from ratings.models import Expertise, Reading, Round
from ratings.rounds import services
from ratings.rounds.progress import ReadingStatus, progress_of
from ratings.rounds.ratings import remove_ratings, store_as_ratings


class InviteeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=limits.MAX_ROUND_NAME)
    expertise = serializers.ChoiceField(Expertise.choices, allow_blank=True, default="")
    email = serializers.EmailField(max_length=254, allow_blank=True, default="")


class NewRoundSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=limits.MAX_ROUND_NAME, default="")
    instructions = serializers.CharField(
        max_length=limits.MAX_ROUND_INSTRUCTIONS, allow_blank=True, default=""
    )
    readers = serializers.ListField(child=InviteeSerializer(), max_length=limits.MAX_ROUND_READERS)
    cases = serializers.ListField(
        child=serializers.CharField(),
        allow_empty=False,
        max_length=limits.MAX_ROUND_CASES,
        required=False,
        help_text="Their names. By default every published case.",
    )
    suggested = serializers.IntegerField(
        min_value=1,
        max_value=limits.MAX_ROUND_CASES,
        required=False,
        help_text="In place of `cases`: this many of the most useful to rate.",
    )
    readers_per_case = serializers.IntegerField(
        min_value=1, allow_null=True, default=None, help_text="By default all."
    )

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        if "cases" in fields and "suggested" in fields:
            raise serializers.ValidationError({"suggested": "Give either this or cases."})
        return fields


class ReadingSerializer(InviteeSerializer):
    id = serializers.IntegerField()
    link = serializers.CharField(allow_null=True, help_text="Null once it is withdrawn.")
    status = serializers.ChoiceField(ReadingStatus.choices)
    length = serializers.IntegerField()
    answered = serializers.IntegerField()
    cannot_tell = serializers.IntegerField()
    import_id = serializers.IntegerField(allow_null=True, help_text="Of its ratings, if in use.")
    exposure = serializers.CharField(
        allow_blank=True, help_text="How the reader could have seen the reference, if they could."
    )


class RoundSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    instructions = serializers.CharField(allow_blank=True)
    case_count = serializers.IntegerField()
    readers_per_case = serializers.IntegerField(allow_null=True)
    readers = ReadingSerializer(many=True)


class Rounds(InstructorView, ListAPIView[Any]):
    """A collection's rounds, newest first."""

    serializer_class = RoundSerializer
    queryset = Round.objects.none()

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        collection = managed_collection(self.request, self.kwargs["collection_id"])
        page = super().paginate_queryset(collection.rounds.all()) or []
        return _described(self.request, collection, page)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        collection = managed_collection(request, kwargs["collection_id"])
        return exported(super().list(request), "rounds and their readers", collection)

    @extend_schema(
        description="Start a round.", request=NewRoundSerializer, responses={201: RoundSerializer}
    )
    def post(self, request: Request, collection_id: int) -> Response:
        collection = managed_collection(request, collection_id)
        body = NewRoundSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        fields = body.validated_data
        if "cases" in fields:
            cases = services.cases_named(collection, fields["cases"])
        elif "suggested" in fields:
            cases = suggested_cases(collection, fields["suggested"])
        else:
            cases = list(collection.cases.servable().values_list("pk", flat=True))
        invitees = [services.Invitee(**reader) for reader in fields["readers"]]
        round = services.create_round(
            collection,
            fields["name"],
            invitees,
            cases,
            fields["readers_per_case"],
            fields["instructions"],
        )
        return _round_reply(request, round, 201)


class OneRound(InstructorView):
    @extend_schema(responses=RoundSerializer)
    def get(self, request: Request, round_id: int) -> Response:
        round = managed(request, Round.objects.all(), round_id)
        detail = f"readers of round {round.pk}"
        return exported(_round_reply(request, round), detail, round.collection)


class ReadingLink(InstructorView):
    @extend_schema(request=None, responses=ReadingSerializer)
    def post(self, request: Request, reading_id: int) -> Response:
        """Make a new link in place of any that the reader has."""
        services.replace_link(reading := managed(request, Reading.objects.all(), reading_id))
        return _reading_reply(request, reading)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, reading_id: int) -> Response:
        """Withdraw the link. Answers and ratings stay."""
        reading = managed(request, Reading.objects.all(), reading_id)
        services.withdraw_links(reading.collection, [reading])
        return Response(status=204)


class ReadingRatings(InstructorView):
    @extend_schema(request=None, responses=ReadingSerializer)
    def post(self, request: Request, reading_id: int) -> Response:
        """Use the reader's diagnoses so far as ratings."""
        reading = managed(request, Reading.objects.all(), reading_id)
        store_as_ratings(reading, current_user(request))
        return _reading_reply(request, reading)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, reading_id: int) -> Response:
        """Undo the reader's ratings. Their answers stay."""
        remove_ratings(managed(request, Reading.objects.all(), reading_id))
        return Response(status=204)


def _round_reply(request: Request, round: Round, status: int = 200) -> Response:
    return Response(RoundSerializer(_described(request, round.collection, [round])[0]).data, status)


def _reading_reply(request: Request, reading: Reading) -> Response:
    found = _readers(request, reading.collection, Reading.objects.filter(pk=reading.pk))
    if not found:
        raise Http404
    return Response(ReadingSerializer(found[0]).data)


def _described(
    request: Request, collection: Collection, rounds: Sequence[Round]
) -> list[dict[str, Any]]:
    readers = _readers(request, collection, Reading.objects.filter(round__in=rounds))
    cases = Round.cases.through.objects.filter(round__in=rounds)
    sizes = dict(cases.values_list("round").annotate(Count("pk")))
    return [
        {
            "id": round.pk,
            "name": round.name,
            "instructions": round.instructions,
            "case_count": sizes.get(round.pk, 0),
            "readers_per_case": round.readers_per_case,
            "readers": [reader for reader in readers if reader["round"] == round.pk],
        }
        for round in rounds
    ]


def _readers(
    request: Request, collection: Collection, readings: QuerySet[Reading]
) -> list[dict[str, Any]]:
    rows = progress_of(readings)
    exposed = exposures(collection, [row.reading for row in rows])
    return [
        {
            "id": row.reading.pk,
            "round": row.reading.round_id,
            "name": row.reading.name,
            "expertise": row.reading.expertise,
            "email": row.reading.email,
            "link": link_of(request, row.reading),
            "status": row.status,
            "length": row.length,
            "answered": row.answered,
            "cannot_tell": row.cannot_tell,
            "import_id": row.reading.rating_import_id,
            "exposure": exposed.get(row.reading.pk, ""),
        }
        for row in rows
    ]
