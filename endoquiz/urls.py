from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from endoquiz.views import erasure
from endoquiz.views.health import healthz

api = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("", include("cases.api")),
    # retrieval
    # difficulty
    # quiz
]

urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", include(api)),
    path("people/<int:user_id>/erase/", erasure.person, name="erase_person"),
    path("patients/<int:patient_id>/erase/", erasure.patient, name="erase_patient"),
    path("collections/<int:collection_id>/erase/", erasure.collection, name="erase_collection"),
    path("", include("cases.urls")),
    # retrieval
    # difficulty
    # quiz
]
