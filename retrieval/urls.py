from django.urls import path

from retrieval.comparison import api, views
from retrieval.radius import views as radius

_COLLECTION = "collections/<int:collection_id>"

app_name = "retrieval"
urlpatterns = [
    path(f"{_COLLECTION}/retrieval/", views.comparison, name="comparison"),
    path(f"{_COLLECTION}/retrieval/radius/", radius.search, name="radius_search"),
    path(f"{_COLLECTION}/retrieval/<slug:figure>.svg", views.chart, name="comparison_chart"),
    path(f"{_COLLECTION}/retrieval/<slug:figure>.csv", views.table, name="comparison_table"),
]

api_patterns = [path(f"{_COLLECTION}/comparison/", api.Comparison.as_view(), name="api_comparison")]
