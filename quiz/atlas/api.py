from django.http import HttpResponse, HttpResponseBase
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import current_user
from cases import models
from cases.access import open_collection
from common.limits import LARGEST_PIXEL, SMALLEST_PIXEL
from common.web.files import send_file
from quiz.atlas import browsing
from quiz.atlas.searching import search_atlas
from quiz.case_files import FILE_PARAMETER, requested_file
from quiz.visibility import IN_TRIAL, Atlas, atlas_case, atlas_of, case_files
from retrieval.lookup import Match

CLOSED = "The atlas is closed while you have an unfinished quiz or exam on these cases."
JPEG = {(200, "image/jpeg"): OpenApiTypes.BINARY}


class AtlasMatchSerializer(serializers.Serializer[Match]):
    id = serializers.IntegerField(source="case.pk")
    case = serializers.SerializerMethodField()
    diagnosis = serializers.CharField(source="case.label.name")
    subtype = serializers.CharField(source="case.subtype", allow_null=True)
    distance = serializers.FloatField()
    media_url = serializers.SerializerMethodField()

    def get_case(self, match: Match) -> str:
        atlas: Atlas = self.context["atlas"]
        return atlas.name_of(match.case)

    def get_media_url(self, match: Match) -> str | None:
        return reverse("api_atlas_media", args=[match.case.pk]) if match.case.lead else None


class NeighboursSerializer(serializers.Serializer[object]):
    similar = AtlasMatchSerializer(many=True)
    other_class = AtlasMatchSerializer(allow_null=True)


class SearchSerializer(serializers.Serializer[object]):
    file = serializers.FileField()
    microns_per_pixel = serializers.FloatField(
        required=False, min_value=SMALLEST_PIXEL, max_value=LARGEST_PIXEL
    )


class FindingsSerializer(serializers.Serializer[object]):
    similar = AtlasMatchSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


def _require_open(atlas: Atlas) -> None:
    if atlas.closed:
        raise PermissionDenied(IN_TRIAL if atlas.in_trial else CLOSED)


def _file(request: Request, case_id: int) -> models.Media:
    atlas, case = atlas_case(current_user(request), case_id)
    _require_open(atlas)
    return requested_file(request, case_files(case))


class Neighbours(APIView):
    @extend_schema(responses=NeighboursSerializer)
    def get(self, request: Request, case_id: int) -> Response:
        """The ten most similar cases of other patients, and the nearest of another class."""
        atlas, case = atlas_case(current_user(request), case_id)
        _require_open(atlas)
        similar, other_class = browsing.neighbours_of(atlas, case)
        matches = filter(None, [*similar, other_class])
        # The nearest of another class tells the diagnosis of the case itself.
        browsing.record_shown(request, atlas, [case, *(match.case for match in matches)])
        found = {"similar": similar, "other_class": other_class}
        return Response(NeighboursSerializer(found, context={"atlas": atlas}).data)


class Search(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=SearchSerializer, responses=FindingsSerializer)
    def post(self, request: Request, collection_id: int) -> Response:
        """The ten cases most like a clip, which is not kept. For teaching, not diagnosis."""
        collection = open_collection(request, collection_id)
        atlas = atlas_of(current_user(request), collection)
        _require_open(atlas)
        body = SearchSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        file, pixel_size = body.validated_data["file"], body.validated_data.get("microns_per_pixel")
        found = search_atlas(atlas, file, pixel_size)
        browsing.record_shown(request, atlas, (match.case for match in found.similar))
        return Response(FindingsSerializer(found, context={"atlas": atlas}).data)


class Media(APIView):
    @extend_schema(
        parameters=[FILE_PARAMETER], responses={(200, "video/mp4"): OpenApiTypes.BINARY, **JPEG}
    )
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        """The clip or still. Honours `Range`."""
        return send_file(request, _file(request, case_id).playable_path)


class Poster(APIView):
    @extend_schema(parameters=[FILE_PARAMETER], responses=JPEG)
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        """A thumbnail."""
        return send_file(request, _file(request, case_id).poster_path)


class Words(APIView):
    @extend_schema(parameters=[FILE_PARAMETER], responses=JPEG)
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        """One described frame or mosaic, with its visual words in colour."""
        picture = browsing.words_picture(_file(request, case_id))
        return HttpResponse(picture, content_type="image/jpeg")


class Mosaic(APIView):
    @extend_schema(parameters=[FILE_PARAMETER], responses=JPEG)
    def get(self, request: Request, case_id: int, number: int) -> HttpResponseBase:
        """The mosaic of a stable sub-sequence, counting from 1."""
        return send_file(request, browsing.mosaic_path(_file(request, case_id), number))
