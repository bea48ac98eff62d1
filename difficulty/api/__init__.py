from django.urls import path

from difficulty.api import ratings, reports

urlpatterns = [
    path("collections/<int:collection_id>/rating-uploads/", ratings.RatingUploads.as_view()),
    path("collections/<int:collection_id>/rating-imports/", ratings.RatingImports.as_view()),
    path("collections/<int:collection_id>/readers/", ratings.Readers.as_view()),
    path("rating-uploads/<int:upload_id>/", ratings.RatingPreview.as_view()),
    path("rating-uploads/<int:upload_id>/confirm/", ratings.RatingConfirmation.as_view()),
    path("rating-imports/<int:import_id>/", ratings.RatingImportUndo.as_view()),
    path("readers/<int:reader_id>/", ratings.ReaderExpertise.as_view()),
    path("collections/<int:collection_id>/report/", reports.Report.as_view()),
    path("collections/<int:collection_id>/difficulties/", reports.Difficulties.as_view()),
]
