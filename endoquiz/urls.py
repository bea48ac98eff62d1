from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from accounts import urls as accounts
from cases import urls as cases
from courses import urls as courses
from difficulty import urls as difficulty
from endoquiz import views
from endoquiz.erasure import views as erasure
from endoquiz.overview.views import overview
from endoquiz.packages import views as packages
from endoquiz.rounds import urls as rounds
from quiz import urls as quiz
from ratings import urls as ratings
from retrieval import urls as retrieval

APPS = (cases, retrieval, ratings, difficulty, quiz, courses, rounds)

urlpatterns = [
    path("healthz", views.healthz),
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    *(path("api/v1/", include(app.api_patterns)) for app in APPS),
    path("collections/<int:collection_id>/", overview, name="overview"),
    path("people/<int:user_id>/erase/", erasure.erase_person, name="erase_person"),
    path("patients/<int:patient_id>/erase/", erasure.erase_patient, name="erase_patient"),
    path(
        "collections/<int:collection_id>/erase/", erasure.erase_collection, name="erase_collection"
    ),
    path(
        "collections/<int:collection_id>/delete/",
        erasure.delete_collection,
        name="delete_collection",
    ),
    path("files/<int:media_id>/remove/", erasure.remove_file, name="remove_file"),
    path("collections/import/", packages.receive, name="import_collection"),
    path("collections/<int:collection_id>/share/", packages.share, name="share_collection"),
    path("collections/<int:collection_id>/package/", packages.download, name="download_collection"),
    *(path("", include(app)) for app in (accounts, *APPS)),
]

handler404 = "endoquiz.views.not_found"
handler500 = "endoquiz.views.server_error"
