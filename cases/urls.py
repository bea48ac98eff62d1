from django.urls import include, path

from cases.activity import api as activity_api
from cases.activity import views as activity
from cases.checking import views as checking
from cases.classes import views as classes
from cases.collections import api as collections_api
from cases.collections import views as collections
from cases.editing import api as editing_api
from cases.editing import views as editing
from cases.importing import api as importing_api
from cases.importing import views as importing
from cases.marks import views as marks

collection_tabs = [
    path("cases/", editing.cases, name="cases"),
    path("uploads/", importing.uploads, name="uploads"),
    path("uploads/template/", importing.manifest_template, name="manifest_template"),
    path("uploads/manifest/", importing.present_manifest, name="manifest"),
    path("check/", checking.check, name="check"),
    path("criteria/", collections.criteria, name="criteria"),
    path("settings/", collections.settings, name="settings"),
    path("classes/", classes.classes, name="classes"),
    path("activity/", activity.activity, name="activity"),
]

app_name = "cases"
urlpatterns = [
    path("jobs/", activity.jobs, name="jobs"),
    path("jobs/<int:job_id>/", activity.job, name="job"),
    path("jobs/<int:job_id>/retry/", activity.retry, name="retry"),
    path("jobs/<int:job_id>/dismiss/", activity.dismiss, name="dismiss"),
    path("collections/", collections.collections, name="collections"),
    path("collections/<int:collection_id>/", include(collection_tabs)),
    path("cases/<int:case_id>/", editing.case, name="case"),
    path("cases/<int:case_id>/retire/", editing.retire, name="retire"),
    path("cases/<int:case_id>/poster/", editing.poster, name="poster"),
    path("cases/<int:case_id>/original/", editing.original, name="original"),
    path("files/<int:media_id>/edit/", editing.edit_file, name="edit_file"),
    path("files/<int:media_id>/key-frame/", editing.key_frame, name="key_frame"),
    path("files/<int:media_id>/marks/", marks.editor, name="marks"),
    path("files/<int:media_id>/marks/state/", marks.state, name="marks_state"),
    path("files/<int:media_id>/mask/", checking.mask, name="mask"),
    path("files/<int:media_id>/survey/", checking.survey, name="survey"),
    path("files/<int:media_id>/unmasked/", checking.unmasked, name="unmasked"),
    path("uploads/<int:upload_id>/", importing.upload, name="upload"),
    path("", include("cases.dropping.urls")),
]

api_patterns = [
    path("collections/", collections_api.Collections.as_view()),
    path("collections/<int:collection_id>/cases/", editing_api.Cases.as_view()),
    path("collections/<int:collection_id>/uploads/", importing_api.Uploads.as_view()),
    path("cases/<int:case_id>/", editing_api.OneCase.as_view()),
    path("cases/<int:case_id>/media/", editing_api.CaseMedia.as_view(), name="api_case_media"),
    path("uploads/<int:upload_id>/", importing_api.OneUpload.as_view()),
    path("jobs/", activity_api.Jobs.as_view()),
    path("jobs/<int:job_id>/", activity_api.OneJob.as_view()),
    path("jobs/<int:job_id>/retry/", activity_api.Retry.as_view()),
]
