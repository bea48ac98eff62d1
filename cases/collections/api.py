from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import current_user
from cases.collections.services import create_collection
from cases.models import Collection, Label
from cases.parameters import PRESETS


class LabelSerializer(serializers.ModelSerializer[Label]):
    class Meta:
        model = Label
        fields = ["name", "positive"]


class CollectionSerializer(serializers.ModelSerializer[Collection]):
    labels = LabelSerializer(many=True)

    class Meta:
        model = Collection
        fields = ["id", "name", "description", "criteria", "synthetic", "labels"]


class NewCollectionSerializer(serializers.Serializer[None]):
    name = serializers.CharField(max_length=100)
    negative = serializers.CharField(max_length=100)
    positive = serializers.CharField(max_length=100)
    preset = serializers.ChoiceField(list(PRESETS), required=False)


class Collections(ListAPIView[Collection]):
    """The collections that you may practise on."""

    serializer_class = CollectionSerializer
    queryset = Collection.objects.none()

    def get_queryset(self) -> QuerySet[Collection]:
        return Collection.objects.open_to(current_user(self.request)).prefetch_related("labels")

    @extend_schema(
        description="Make a collection of your own.",
        request=NewCollectionSerializer,
        responses={201: CollectionSerializer},
    )
    def post(self, request: Request) -> Response:
        if not current_user(request).teaches:
            self.permission_denied(request)
        body = NewCollectionSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        collection = create_collection(owner=request.user, **body.validated_data)
        return Response(CollectionSerializer(collection).data, status=201)
