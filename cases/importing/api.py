from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import InstructorView, current_user
from cases.access import managed, managed_collection
from cases.importing.uploads import receive_upload
from cases.models import Upload, UploadEntry


class FilesSerializer(serializers.Serializer[None]):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)


class EntrySerializer(serializers.ModelSerializer[UploadEntry]):
    class Meta:
        model = UploadEntry
        fields = ["row", "name", "file", "outcome", "message", "case"]


class UploadSerializer(serializers.ModelSerializer[Upload]):
    entries = EntrySerializer(many=True)

    class Meta:
        model = Upload
        fields = ["id", "name", "job", "created_at", "entries"]


class Uploads(InstructorView):
    """Send a manifest with its files, loose or zipped. Follow `job` to see them go in."""

    parser_classes = [MultiPartParser]

    @extend_schema(request=FilesSerializer, responses={202: UploadSerializer})
    def post(self, request: Request, collection_id: int) -> Response:
        collection = managed_collection(request, collection_id)
        upload = receive_upload(collection, request.FILES.getlist("files"), current_user(request))
        return Response(UploadSerializer(upload).data, status=202)


class OneUpload(InstructorView):
    serializer_class = UploadSerializer

    def get(self, request: Request, upload_id: int) -> Response:
        upload = managed(request, Upload.objects.all(), upload_id)
        return Response(self.serializer_class(upload).data)
