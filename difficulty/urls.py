from django.urls import path

from difficulty import api, views
from difficulty.dashboard import views as dashboard

_DASHBOARD = "collections/<int:collection_id>/dashboard/"

app_name = "difficulty"
urlpatterns = [
    path("collections/<int:collection_id>/difficulty/", views.cases, name="cases"),
    path("cases/<int:case_id>/difficulty/", views.case, name="case"),
    path(_DASHBOARD, dashboard.dashboard, name="dashboard"),
    path(f"{_DASHBOARD}poll/", dashboard.poll, name="dashboard_poll"),
    path(f"{_DASHBOARD}<slug:name>.svg", dashboard.exhibit_figure, name="figure"),
    path(f"{_DASHBOARD}<slug:name>.csv", dashboard.exhibit_data, name="figure_data"),
]

api_patterns = [
    path("collections/<int:collection_id>/report/", api.Report.as_view()),
    path("collections/<int:collection_id>/difficulties/", api.Difficulties.as_view()),
]
