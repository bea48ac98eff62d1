from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from endoquiz.health import healthz

api = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    # cases
    # retrieval
    # difficulty
    # quiz
]

urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", include(api)),
    path("", include("cases.urls")),
    # retrieval
    # difficulty
    # quiz
]
