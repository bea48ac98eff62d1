from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cases.access import IsInstructor, current_user, managed, managed_case, managed_collection
from cases.api import serializers
from cases.models import Case, Collection, Upload
from cases.services.collections import create_collection
from cases.services.editing import edit_case
from cases.services.job_lists import visible_jobs
from cases.services.uploads import receive_upload
from common.web.files import send_file
from jobs.models import Job
from jobs.queue import retry


class InstructorView(APIView):
    permission_classes = [IsInstructor]


class Collections(ListAPIView[Collection]):
    """The collections that you may practise on."""

    serializer_class = serializers.CollectionSerializer
    queryset = Collection.objects.none()

    def get_queryset(self) -> QuerySet[Collection]:
        return Collection.objects.open_to(current_user(self.request)).prefetch_related("labels")

    @extend_schema(
        description="Make a collection of your own.",
        request=serializers.NewCollectionSerializer,
        responses={201: serializers.CollectionSerializer},
    )
    def post(self, request: Request) -> Response:
        if not current_user(request).teaches:
            self.permission_denied(request)
        asked = serializers.NewCollectionSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        collection = create_collection(owner=request.user, **asked.validated_data)
        return Response(serializers.CollectionSerializer(collection).data, status=201)


class Cases(InstructorView, ListAPIView[Case]):
    serializer_class = serializers.CaseSerializer
    queryset = Case.objects.none()

    def get_queryset(self) -> QuerySet[Case]:
        cases = managed_collection(self.request, self.kwargs["collection_id"]).cases
        return cases.select_related("patient", "label", "subtype").order_by("name")


class OneCase(InstructorView):
    serializer_class = serializers.CaseSerializer

    def get(self, request: Request, case_id: int) -> Response:
        return Response(self.serializer_class(managed_case(request, case_id)).data)

    @extend_schema(request=serializers.CaseChangeSerializer)
    def patch(self, request: Request, case_id: int) -> Response:
        case = managed_case(request, case_id)
        asked = serializers.CaseChangeSerializer(data=request.data, partial=True)
        asked.is_valid(raise_exception=True)
        edit_case(case, current_user(request), **asked.validated_data)
        return Response(self.serializer_class(case).data)


class CaseMedia(InstructorView):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, case_id: int) -> HttpResponseBase:
        return send_file(request, managed_case(request, case_id).playable_path)


class Uploads(InstructorView):
    """Send a manifest with its files, loose or zipped. Follow `job` to see them go in."""

    parser_classes = [MultiPartParser]

    @extend_schema(
        request=serializers.FilesSerializer, responses={202: serializers.UploadSerializer}
    )
    def post(self, request: Request, collection_id: int) -> Response:
        collection = managed_collection(request, collection_id)
        upload = receive_upload(collection, request.FILES.getlist("files"), current_user(request))
        return Response(serializers.UploadSerializer(upload).data, status=202)


class OneUpload(InstructorView):
    serializer_class = serializers.UploadSerializer

    def get(self, request: Request, upload_id: int) -> Response:
        upload = managed(request, Upload.objects.all(), upload_id)
        return Response(self.serializer_class(upload).data)


class Jobs(InstructorView, ListAPIView[Job]):
    serializer_class = serializers.JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return visible_jobs(current_user(self.request))


class OneJob(InstructorView):
    serializer_class = serializers.JobSerializer

    def get(self, request: Request, job_id: int) -> Response:
        job = get_object_or_404(visible_jobs(current_user(request)), pk=job_id)
        return Response(self.serializer_class(job).data)


class Retry(InstructorView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, job_id: int) -> Response:
        retry(get_object_or_404(visible_jobs(current_user(request)), pk=job_id))
        return Response(status=202)
