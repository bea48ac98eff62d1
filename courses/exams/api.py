from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import current_user
from accounts.audit.recording import exported
from courses.access import enrolled_exam, taught_exam
from courses.exams.reports import ExamReport, Pair, TraineeReport, exam_report
from courses.exams.sittings import sit
from courses.models import Course, Exam, Occasion, Sitting
from courses.statistics.gain import Gain
from quiz.progress.api import ConfusionSerializer, IntervalSerializer, TraineeFiguresSerializer
from quiz.taking.api import QuizSerializer


class SittingSerializer(serializers.Serializer[Any]):
    sitting = serializers.SerializerMethodField(help_text="before, after or later.")
    open = serializers.BooleanField(source="is_open")
    closes_at = serializers.DateTimeField(allow_null=True)

    def get_sitting(self, sitting: Sitting) -> str:
        return Occasion(sitting.occasion).name.lower()


class ExamSerializer(serializers.ModelSerializer[Exam]):
    course = serializers.CharField()
    collection = serializers.CharField()
    sittings = SittingSerializer(many=True)

    class Meta:
        model = Exam
        fields = ["id", "name", "course", "collection", "sittings", "closed_at"]


class GainSerializer(IntervalSerializer):
    """The change in accuracy between two sittings, as a share, with its 95% interval."""

    first = serializers.CharField()
    second = serializers.CharField()


class CourseGainSerializer(GainSerializer):
    trainees = serializers.IntegerField()
    cases = serializers.IntegerField()


class PaperSerializer(serializers.Serializer[Any]):
    sitting = serializers.CharField()
    answered = serializers.IntegerField()
    patients_seen = serializers.IntegerField()
    figures = TraineeFiguresSerializer(allow_null=True, help_text="Null while unfinished.")
    verdicts = serializers.DictField(
        child=serializers.CharField(),
        help_text="For each threshold: shown, reached, below or unknown.",
    )
    confusion = ConfusionSerializer(allow_null=True, help_text="Null while unfinished.")


class TraineeResultSerializer(serializers.Serializer[Any]):
    trainee = serializers.CharField()
    papers = PaperSerializer(many=True)
    gains = GainSerializer(many=True)
    cusum_scores = serializers.ListField(child=serializers.FloatField())
    cusum_signal = serializers.IntegerField(allow_null=True)


class CusumSerializer(serializers.Serializer[Any]):
    acceptable = serializers.FloatField()
    unacceptable = serializers.FloatField()
    limit = serializers.FloatField()
    horizon = serializers.IntegerField()
    false_signal_rate = serializers.FloatField()
    power = serializers.FloatField()


class ExamReportSerializer(serializers.Serializer[Any]):
    """It does not certify clinical competence."""

    cases = serializers.IntegerField()
    patients = serializers.IntegerField()
    thresholds = serializers.DictField(child=serializers.FloatField())
    cusum = CusumSerializer()
    gains = CourseGainSerializer(many=True)
    trainees = TraineeResultSerializer(many=True)


class Exams(ListAPIView[Exam]):
    """The exams of the courses that you take or teach."""

    serializer_class = ExamSerializer

    def get_queryset(self) -> QuerySet[Exam]:
        user = current_user(self.request)
        taken, taught = Course.objects.taken_by(user), Course.objects.taught_by(user)
        exams = Exam.objects.filter(Q(course__in=taken) | Q(course__in=taught))
        return exams.select_related("course", "collection").prefetch_related("sittings")


class Sit(APIView):
    @extend_schema(request=None, responses=QuizSerializer)
    def post(self, request: Request, exam_id: int) -> Response:
        """Start or resume the open sitting, which is then answered like any quiz."""
        user = current_user(request)
        return Response(QuizSerializer(sit(enrolled_exam(user, exam_id), user)).data)


class Report(APIView):
    @extend_schema(responses=ExamReportSerializer)
    def get(self, request: Request, exam_id: int) -> Response:
        """For the course's instructor."""
        report = exam_report(taught_exam(current_user(request), exam_id))
        described = vars(report) | {
            "thresholds": {name: least / 100 for name, least in report.exam.thresholds.items()},
            "gains": [
                _gain(pair, each.gain) | {"trainees": each.trainees, "cases": each.cases}
                for pair, each in report.gains.items()
            ],
            "trainees": [_trainee(report, each) for each in report.trainees],
        }
        reply = Response(ExamReportSerializer(described).data)
        return exported(reply, f"report of exam {exam_id}", report.exam.collection)


def _gain(pair: Pair, gain: Gain) -> dict[str, Any]:
    return {"first": pair[0].name.lower(), "second": pair[1].name.lower(), **gain._asdict()}


def _trainee(report: ExamReport, own: TraineeReport) -> dict[str, Any]:
    return {
        "trainee": own.trainee.username,
        "papers": [
            {
                "sitting": occasion.name.lower(),
                "answered": len(marks.calls),
                "patients_seen": marks.paper.patients_seen,
                "figures": marks.figures,
                "verdicts": marks.verdicts,
                "confusion": marks.confusion,
            }
            for occasion, marks in own.marks.items()
        ],
        "gains": [_gain(pair, gain) for pair, gain in own.gains.items()],
        "cusum_scores": report.cusum.scores(own.outcomes),
        "cusum_signal": report.cusum.signal(own.outcomes),
    }
