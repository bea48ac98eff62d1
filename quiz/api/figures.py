"""How proportions appear in the API."""

from typing import Any

from rest_framework import serializers


class ProportionSerializer(serializers.Serializer[Any]):
    """With Wilson's 95% interval. The last three are null while `total` is 0."""

    hits = serializers.IntegerField()
    total = serializers.IntegerField()
    value = serializers.FloatField(source="estimate.value", allow_null=True)
    low = serializers.FloatField(source="estimate.low", allow_null=True)
    high = serializers.FloatField(source="estimate.high", allow_null=True)


class DiagnosticFiguresSerializer(serializers.Serializer[Any]):
    accuracy = ProportionSerializer()
    sensitivity = ProportionSerializer()
    specificity = ProportionSerializer()
    npv = ProportionSerializer()


class TraineeFiguresSerializer(DiagnosticFiguresSerializer):
    high_confidence_accuracy = ProportionSerializer()
    low_confidence_accuracy = ProportionSerializer()
    high_confidence_npv = ProportionSerializer()
    high_confidence_share = ProportionSerializer()


class IntervalSerializer(serializers.Serializer[Any]):
    value = serializers.FloatField()
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)
