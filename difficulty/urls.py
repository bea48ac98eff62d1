from django.urls import path

from difficulty.views import cases, dashboard, ratings

app_name = "difficulty"

_RATINGS = "collections/<int:collection_id>/ratings/"
_DASHBOARD = "collections/<int:collection_id>/dashboard/"

urlpatterns = [
    path(_RATINGS, ratings.ratings, name="ratings"),
    path(f"{_RATINGS}readers/", ratings.readers, name="readers"),
    path(f"{_RATINGS}template.csv", ratings.template, name="rating_template"),
    path(f"{_RATINGS}ratings.csv", ratings.export, name="rating_export"),
    path(f"{_RATINGS}preview/<int:upload_id>/", ratings.preview, name="rating_preview"),
    path("rating-imports/<int:import_id>/undo/", ratings.undo, name="rating_undo"),
    path("readers/<int:reader_id>/expertise/", ratings.expertise, name="reader_expertise"),
    path("collections/<int:collection_id>/difficulty/", cases.cases, name="cases"),
    path("cases/<int:case_id>/difficulty/", cases.case, name="case"),
    path(_DASHBOARD, dashboard.dashboard, name="dashboard"),
    path(f"{_DASHBOARD}<slug:name>.svg", dashboard.exhibit_figure, name="figure"),
    path(f"{_DASHBOARD}<slug:name>.csv", dashboard.exhibit_data, name="figure_data"),
]
