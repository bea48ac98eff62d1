from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import InstructorView
from accounts.audit.recording import exported
from cases.access import managed_collection
from retrieval.classes import StoredClass
from retrieval.comparison.reports import ComparisonReport, MethodReport, comparison_report
from retrieval.comparison.stages import request_comparison


class MethodSerializer(serializers.Serializer[MethodReport]):
    name = serializers.CharField()
    unit = serializers.CharField(help_text="What is classified: `case` or `subsequence`.")
    queries = serializers.IntegerField()
    accuracy = serializers.FloatField(allow_null=True)
    sensitivity = serializers.FloatField(allow_null=True)
    specificity = serializers.FloatField(allow_null=True)
    auc = serializers.FloatField(allow_null=True)
    reference = serializers.CharField(help_text="The method that this one is tested against.")
    gained = serializers.IntegerField(help_text="Queries right here and wrong in the reference.")
    lost = serializers.IntegerField(help_text="Queries wrong here and right in the reference.")
    mcnemar_p = serializers.FloatField()
    holm_p = serializers.FloatField(help_text="`mcnemar_p`, corrected for the number of methods.")
    accuracy_by_k = serializers.ListField(
        child=serializers.FloatField(allow_null=True), help_text="From k = 1; empty for NBNN."
    )
    confusion = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        allow_null=True,
        help_text="Queries by true and by called class, in the order of `classes`. "
        "Null for one positive and one negative class.",
    )


class AnalysedClassSerializer(serializers.Serializer[StoredClass]):
    name = serializers.CharField()
    positive = serializers.BooleanField()


class ComparisonSerializer(serializers.Serializer[ComparisonReport]):
    finished_at = serializers.DateTimeField()
    up_to_date = serializers.BooleanField(help_text="False once cases or settings have changed.")
    k = serializers.IntegerField()
    theta = serializers.FloatField()
    methods = MethodSerializer(many=True)
    omissions = serializers.ListField(child=serializers.CharField())
    classes = AnalysedClassSerializer(many=True)


class ComparisonJobSerializer(serializers.Serializer[dict[str, int]]):
    job = serializers.IntegerField()


class Comparison(InstructorView):
    @extend_schema(responses=ComparisonSerializer)
    def get(self, request: Request, collection_id: int) -> Response:
        """The last comparison of retrieval methods; 404 until one has finished."""
        collection = managed_collection(request, collection_id)
        report = comparison_report(collection)
        if not report:
            raise Http404("No comparison has finished yet. POST here to run one.")
        reply = Response(ComparisonSerializer(report).data)
        return exported(reply, "comparison", collection)

    @extend_schema(request=None, responses={202: ComparisonJobSerializer})
    def post(self, request: Request, collection_id: int) -> Response:
        """Run the comparison. Follow it at `jobs/{job}/`."""
        job = request_comparison(managed_collection(request, collection_id))
        return Response({"job": job.pk}, status=202)
