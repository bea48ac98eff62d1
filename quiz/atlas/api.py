from django.http import Http404, HttpResponse, HttpResponseBase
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
from cases.access import open_collection
from cases.models import Case
from common.limits import LARGEST_PIXEL, SMALLEST_PIXEL
from common.web.files import send_file
from quiz.atlas import browsing
from quiz.atlas.searching import search_atlas
from quiz.visibility import Atlas, atlas_case, atlas_of, lead_of
from retrieval.lookup import Match

CLOSED = "The atlas is closed while you have an unfinished quiz or exam on these cases."
JPEG = {(200, "image/jpeg"): OpenApiTypes.BINARY}


class AtlasMatchSerializer(serializers.Serializer[Match]):
    id = serializers.IntegerField(source="case.pk")
    case = serializers.CharField(source="case.name")
    diagnosis = serializers.CharField(source="case.label.name")
    subtype = serializers.CharField(source="case.subtype", allow_null=True)
    distance = serializers.FloatField()
    media_url = serializers.SerializerMethodField()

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
        raise PermissionDenied(CLOSED)


def _case_with_media(request: Request, case_id: int) -> Case:
    atlas, case = atlas_case(current_user(request), case_id)
    _require_open(atlas)
    if not case.lead:
        raise Http404
    return case


class Neighbours(APIView):
    @extend_schema(responses=NeighboursSerializer)
    def get(self, request: Request, case_id: int) -> Response:
        """The ten most similar cases of other patients, and the nearest of the other class."""
        atlas, case = atlas_case(current_user(request), case_id)
        _require_open(atlas)
        similar, other_class = browsing.neighbours_of(atlas, case)
        return Response(NeighboursSerializer({"similar": similar, "other_class": other_class}).data)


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
        return Response(FindingsSerializer(search_atlas(atlas, file, pixel_size)).data)


class Media(APIView):
    @extend_schema(responses={(200, "video/mp4"): OpenApiTypes.BINARY, **JPEG})
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        """The clip or still. Honours `Range`."""
        return send_file(request, lead_of(_case_with_media(request, case_id)).playable_path)


class Poster(APIView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        """A thumbnail."""
        return send_file(request, lead_of(_case_with_media(request, case_id)).poster_path)


class Words(APIView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        """One described frame or mosaic, with its visual words in colour."""
        picture = browsing.words_picture(_case_with_media(request, case_id))
        return HttpResponse(picture, content_type="image/jpeg")


class Mosaic(APIView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, case_id: int, number: int) -> HttpResponseBase:
        """The mosaic of a stable sub-sequence, counting from 1."""
        case = _case_with_media(request, case_id)
        return send_file(request, browsing.mosaic_path(case, number))
