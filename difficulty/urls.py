from django.urls import path

from difficulty.views import ratings

app_name = "difficulty"

_RATINGS = "collections/<int:collection_id>/ratings/"

urlpatterns = [
    path(_RATINGS, ratings.ratings, name="ratings"),
    path(f"{_RATINGS}readers/", ratings.readers, name="readers"),
    path(f"{_RATINGS}template.csv", ratings.template, name="rating_template"),
    path(f"{_RATINGS}ratings.csv", ratings.export, name="rating_export"),
    path(f"{_RATINGS}preview/<int:upload_id>/", ratings.preview, name="rating_preview"),
    path("rating-imports/<int:import_id>/undo/", ratings.undo, name="rating_undo"),
    path("readers/<int:reader_id>/expertise/", ratings.expertise, name="reader_expertise"),
]
