from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import InstructorView, current_user
from accounts.audit.recording import exported
from cases.access import managed, managed_collection
from common import limits
from ratings.importing import uploads
from ratings.importing.storing import set_expertise, undo_import
from ratings.layouts.layout import Choices
from ratings.lists import imports_of, readers_of, with_totals
from ratings.models import RatingImport, RatingUpload, Reader
from ratings.serializers import (
    ChoicesSerializer,
    RatingFileSerializer,
    RatingImportSerializer,
    RatingPreviewSerializer,
    RatingSummarySerializer,
    ReaderSerializer,
)


class RatingUploads(InstructorView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=RatingFileSerializer, responses={201: RatingPreviewSerializer})
    def post(self, request: Request, collection_id: int) -> Response:
        """Upload a rating file and get its preview. Nothing is imported yet."""
        collection = managed_collection(request, collection_id)
        file = _valid(RatingFileSerializer(data=request.data))["file"]
        data = file.read(limits.MAX_TABLE_BYTES + 1)
        return _preview(uploads.receive_ratings(collection, data, file.name), status=201)


class RatingPreview(InstructorView):
    @extend_schema(responses=RatingPreviewSerializer)
    def get(self, request: Request, upload_id: int) -> Response:
        return _preview(_upload(request, upload_id))

    @extend_schema(request=ChoicesSerializer, responses=RatingPreviewSerializer)
    def put(self, request: Request, upload_id: int) -> Response:
        """Replace the choices and preview again."""
        upload = _upload(request, upload_id)
        return _preview(upload, Choices(**_valid(ChoicesSerializer(data=request.data))))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, upload_id: int) -> Response:
        uploads.discard_upload(_upload(request, upload_id))
        return Response(status=204)


class RatingConfirmation(InstructorView):
    @extend_schema(request=None, responses=RatingSummarySerializer)
    def post(self, request: Request, upload_id: int) -> Response:
        """Import what the preview shows. `import_id` is null if it was all there already."""
        upload = _upload(request, upload_id)
        preview = uploads.preview_upload(upload)
        record = uploads.confirm_upload(upload, preview, current_user(request))
        return Response({"import_id": record and record.pk, **preview.summary()})


class RatingImports(InstructorView, generics.ListAPIView[RatingImport]):
    serializer_class = RatingImportSerializer
    queryset = RatingImport.objects.none()

    def get_queryset(self) -> QuerySet[RatingImport]:
        return imports_of(managed_collection(self.request, self.kwargs["collection_id"]))


class RatingImportUndo(InstructorView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, import_id: int) -> Response:
        """Undo an import."""
        undo_import(managed(request, RatingImport.objects.all(), import_id))
        return Response(status=204)


class Readers(InstructorView, generics.ListAPIView[Reader]):
    serializer_class = ReaderSerializer
    queryset = Reader.objects.none()

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        collection = managed_collection(self.request, self.kwargs["collection_id"])
        readers: Any = readers_of(collection)
        return with_totals(super().paginate_queryset(readers) or [])

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        collection = managed_collection(request, kwargs["collection_id"])
        return exported(super().list(request), "readers", collection)


class ReaderExpertise(InstructorView):
    @extend_schema(request=ReaderSerializer, responses=ReaderSerializer)
    def put(self, request: Request, reader_id: int) -> Response:
        reader = managed(request, Reader.objects.all(), reader_id)
        set_expertise(reader, _valid(ReaderSerializer(data=request.data))["expertise"])
        if not (changed := with_totals([reader])):
            raise Http404
        return Response(ReaderSerializer(changed[0]).data)


def _upload(request: Request, upload_id: int) -> RatingUpload:
    return managed(request, uploads.waiting_uploads(), upload_id)


def _valid(serializer: serializers.BaseSerializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def _preview(upload: RatingUpload, choices: Choices | None = None, status: int = 200) -> Response:
    preview = uploads.preview_upload(upload, choices)
    findings = preview.findings
    reply = {
        **preview.summary(),
        "id": upload.pk,
        "problems": [problem.message for problem in findings.problems],
        "sheets": uploads.sheet_names(upload),
        "columns": findings.layout.columns,
        "values": {
            text: preview.catalogue.meaning(text) for text, _ in findings.values.most_common(100)
        },
        "rows": {f"${column.letter}": values for column, values in findings.selectors.items()},
        "expertise": {person.name: person.expertise for person in preview.people},
        "choices": asdict(uploads.choices_of(upload)),
    }
    return Response(RatingPreviewSerializer(reply).data, status)
