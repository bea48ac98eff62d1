from django.urls import path

from cases.api import views

urlpatterns = [
    path("collections/", views.Collections.as_view()),
    path("collections/<int:collection_id>/cases/", views.Cases.as_view()),
    path("collections/<int:collection_id>/uploads/", views.Uploads.as_view()),
    path("cases/<int:case_id>/", views.OneCase.as_view()),
    path("cases/<int:case_id>/media/", views.CaseMedia.as_view(), name="api_case_media"),
    path("uploads/<int:upload_id>/", views.OneUpload.as_view()),
    path("jobs/", views.Jobs.as_view()),
    path("jobs/<int:job_id>/", views.OneJob.as_view()),
    path("jobs/<int:job_id>/retry/", views.Retry.as_view()),
]
