from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import InstructorView, current_user
from cases.access import visible_jobs
from cases.rebuilds import STATISTICS, follow_up_of
from jobs.models import Job, State
from jobs.queue import retry


class JobSerializer(serializers.ModelSerializer[Job]):
    failed_steps = serializers.IntegerField()

    class Meta:
        model = Job
        fields = ["id", "title", "state", "done", "total", "error", "failed_steps", "created_at"]

    def to_representation(self, instance: Job) -> dict[str, Any]:
        """Show a rebuild as ended only with its statistics, which a script will read next."""
        shown = super().to_representation(instance)
        if instance.kind == "rebuild" and instance.state == State.DONE:
            statistics = follow_up_of(instance, STATISTICS)
            if statistics and statistics.state != State.DONE:
                state = State.FAILED if statistics.finished else State.WAITING
                shown |= {"state": state.value, "error": statistics.error}
        return shown


class Jobs(InstructorView, ListAPIView[Job]):
    serializer_class = JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return visible_jobs(current_user(self.request))


class OneJob(InstructorView):
    serializer_class = JobSerializer

    def get(self, request: Request, job_id: int) -> Response:
        job = get_object_or_404(visible_jobs(current_user(request)), pk=job_id)
        return Response(self.serializer_class(job).data)


class Retry(InstructorView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, job_id: int) -> Response:
        retry(get_object_or_404(visible_jobs(current_user(request)), pk=job_id))
        return Response(status=202)
