from django.urls import URLPattern, path

from retrieval.api import atlas, comparisons
from retrieval.services.atlas import Blinded


def routes(blinded: Blinded) -> list[URLPattern]:
    guard = {"blinded": blinded}
    case, collection = "atlas/<int:case_id>", "collections/<int:collection_id>"
    return [
        path(f"{case}/neighbours/", atlas.Neighbours.as_view(), guard, "api_atlas_neighbours"),
        path(f"{case}/media/", atlas.Media.as_view(), guard, "api_atlas_media"),
        path(f"{case}/poster/", atlas.Poster.as_view(), guard, "api_atlas_poster"),
        path(f"{case}/words/", atlas.Words.as_view(), guard, "api_atlas_words"),
        path(f"{case}/mosaics/<int:number>/", atlas.Mosaic.as_view(), guard, "api_atlas_mosaic"),
        path(f"{collection}/search/", atlas.Search.as_view(), guard, "api_atlas_search"),
        path(f"{collection}/comparison/", comparisons.Comparison.as_view(), name="api_comparison"),
    ]
