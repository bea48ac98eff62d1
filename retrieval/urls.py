from django.urls import URLPattern, path

from retrieval.services.atlas import Blinded
from retrieval.views import atlas, comparison


def pages(blinded: Blinded) -> list[URLPattern]:
    guard = {"blinded": blinded}
    collection = "collections/<int:collection_id>"
    return [
        path(f"{collection}/atlas/", atlas.browse, guard, "atlas"),
        path(f"{collection}/atlas/search/", atlas.search, guard, "search"),
        path("atlas/<int:case_id>/", atlas.case, guard, "case"),
        path(f"{collection}/retrieval/", comparison.comparison, name="comparison"),
        path(
            f"{collection}/retrieval/<slug:figure>.svg", comparison.chart, name="comparison_chart"
        ),
        path(
            f"{collection}/retrieval/<slug:figure>.csv", comparison.table, name="comparison_table"
        ),
    ]
