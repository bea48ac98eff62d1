"""All that a reader's link reaches: one page, and the API behind it.

None of it depends on a sign-in, names a case, or says anything that depends on its diagnosis.
"""

import math
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_safe
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.audit.recording import Kind, record
from accounts.models import User
from common.errors import Conflict
from common.web.files import send_file
from quiz.case_files import FILE_PARAMETER, FileSerializer, describe_files, requested_file
from quiz.visibility import question_files
from ratings.models import Reading, ReadingItem
from ratings.rounds import answering

_HEADERS = {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}


@login_not_required
@require_safe
def page(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        reading = answering.linked_reading(secret)
    except Http404:
        record(Kind.SIGN_IN_FAILED, "reader's link")
        return _render("rounds/no_link.html", {"message": answering.NO_SUCH_LINK}, 404)
    context = {
        "reading": reading,
        "collection": reading.collection,
        "classes": dict(reading.collection.labels.values_list("name", "positive")),
        "signed_in": request.user.is_authenticated,
    }
    return _render("rounds/read.html", context)


def _render(template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    # Without the request, so that nothing of an account that is signed in can show.
    return HttpResponse(render_to_string(template, context), status=status, headers=_HEADERS)


class ReaderAnswerSerializer(serializers.Serializer[Any]):
    choice = serializers.CharField(allow_null=True, help_text="Null for “cannot tell”.")
    confidence = serializers.ChoiceField(ReadingItem.Sureness.choices, allow_blank=True, default="")
    seconds = serializers.FloatField(allow_null=True, default=None)

    def validate_seconds(self, seconds: float | None) -> float | None:
        if seconds is not None and not 0 <= seconds < math.inf:
            raise serializers.ValidationError("Give a time of 0 seconds or more.")
        return seconds


class BlindCaseSerializer(serializers.Serializer[Any]):
    item = serializers.UUIDField()
    history = serializers.CharField(allow_blank=True)
    media = FileSerializer(many=True, help_text="The question's files, then those for context.")


class LastAnswerSerializer(BlindCaseSerializer):
    choice = serializers.CharField(allow_null=True, help_text="The reader's own.")
    confidence = serializers.CharField(allow_blank=True)


class PlaceSerializer(serializers.Serializer[Any]):
    answered = serializers.IntegerField()
    length = serializers.IntegerField()
    choices = serializers.ListField(child=serializers.CharField())
    waiting = BlindCaseSerializer(
        many=True, help_text="The case to answer now, and the one after it. Empty at the end."
    )
    last = LastAnswerSerializer(allow_null=True, help_text="The answer that may be corrected.")


class LinkView(APIView):
    """A route whose address is its credential. Cookies grant nothing, so it needs no CSRF token."""

    authentication_classes = []
    permission_classes = []


class ReaderPlace(LinkView):
    @extend_schema(responses=PlaceSerializer)
    def get(self, request: Request, secret: str) -> Response:
        """How far the reader has come, and their next cases."""
        reading = answering.linked_reading(secret)
        detail = f"link of reading {reading.pk}, in round {reading.round_id}"
        record(Kind.SIGN_IN, detail, collection=reading.collection, repeats="ignored")
        return _place(reading, secret)


class ReaderAnswer(LinkView):
    @extend_schema(request=ReaderAnswerSerializer, responses=PlaceSerializer)
    def post(self, request: Request, secret: str, item_id: UUID) -> Response:
        """Answer a case. The same answer again is taken, and a different one gets 409."""
        return _apply(answering.record_answer, request, secret, item_id)

    @extend_schema(request=ReaderAnswerSerializer, responses=PlaceSerializer)
    def put(self, request: Request, secret: str, item_id: UUID) -> Response:
        """Correct the last answer."""
        return _apply(answering.correct_answer, request, secret, item_id)


class ReaderMedia(LinkView):
    @extend_schema(
        parameters=[FILE_PARAMETER],
        responses={(status, "*/*"): OpenApiTypes.BINARY for status in (200, 206)},
    )
    def get(self, request: Request, secret: str, item_id: UUID) -> HttpResponseBase:
        """The clip or still. Honours `Range`."""
        item = answering.viewable_item(answering.linked_reading(secret), item_id)
        return send_file(request, requested_file(request, question_files(item.case)).playable_path)


def _apply(action: Callable[..., None], request: Request, secret: str, item_id: UUID) -> Response:
    reading = answering.linked_reading(secret)
    body = ReaderAnswerSerializer(data=request.data)
    body.is_valid(raise_exception=True)
    account = auth.get_user(request)
    signed_in = account if isinstance(account, User) else None
    action(reading, item_id, answering.Given(**body.validated_data), signed_in)
    return _place(reading, secret)


def _place(reading: Reading, secret: str) -> Response:
    def blind(item: ReadingItem) -> dict[str, Any]:
        url = reverse("api_reader_media", args=[secret, item.pk])
        if not (files := describe_files(question_files(item.case), url)):
            raise Conflict("The collection is changing. Try again in a moment.")
        return {"item": item.pk, "history": item.case.history, "media": files}

    place, last = answering.place_of(reading), None
    if item := place.correctable:
        last = blind(item) | {"choice": item.label and item.label.name}
        last["confidence"] = item.confidence
    reply = {
        "answered": place.answered,
        "length": place.length,
        "choices": reading.collection.labels.values_list("name", flat=True),
        "waiting": map(blind, place.waiting),
        "last": last,
    }
    return Response(PlaceSerializer(reply).data)
