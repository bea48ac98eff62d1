from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView

from cases import urls as cases_urls
from endoquiz.views import erasure
from endoquiz.views.health import healthz
from quiz.services.blinding import is_blinded
from retrieval.api import routes as retrieval_routes
from retrieval.urls import pages as retrieval_pages

api: list[URLPattern | URLResolver] = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    *cases_urls.api_patterns,
    *retrieval_routes(is_blinded),
    path("", include("difficulty.api")),
    path("", include("quiz.api")),
]

urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", include(api)),
    path("people/<int:user_id>/erase/", erasure.person, name="erase_person"),
    path("patients/<int:patient_id>/erase/", erasure.patient, name="erase_patient"),
    path("collections/<int:collection_id>/erase/", erasure.collection, name="erase_collection"),
    path("", include("accounts.urls")),
    path("", include("cases.urls")),
    path("", include((retrieval_pages(is_blinded), "retrieval"))),
    path("", include("difficulty.urls")),
    path("", include("quiz.urls")),
]
handler404 = "endoquiz.views.not_found.not_found"
