from django.urls import path

from ratings import api, views

_RATINGS = "collections/<int:collection_id>/ratings/"

app_name = "ratings"
urlpatterns = [
    path(_RATINGS, views.ratings, name="ratings"),
    path(f"{_RATINGS}readers/", views.readers, name="readers"),
    path(f"{_RATINGS}template.csv", views.template, name="template"),
    path(f"{_RATINGS}ratings.csv", views.export, name="export"),
    path(f"{_RATINGS}preview/<int:upload_id>/", views.preview, name="preview"),
    path("rating-imports/<int:import_id>/undo/", views.undo, name="undo"),
    path("readers/<int:reader_id>/expertise/", views.expertise, name="reader_expertise"),
    path("readers/<int:reader_id>/name/", views.rename, name="reader_name"),
]

api_patterns = [
    path("collections/<int:collection_id>/rating-uploads/", api.RatingUploads.as_view()),
    path("collections/<int:collection_id>/rating-imports/", api.RatingImports.as_view()),
    path("collections/<int:collection_id>/readers/", api.Readers.as_view()),
    path("rating-uploads/<int:upload_id>/", api.RatingPreview.as_view()),
    path("rating-uploads/<int:upload_id>/confirm/", api.RatingConfirmation.as_view()),
    path("rating-imports/<int:import_id>/", api.RatingImportUndo.as_view()),
    path("readers/<int:reader_id>/", api.ReaderExpertise.as_view()),
]
