from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from cases.views import accounts, cases, collections, jobs, people, uploads

collection_tabs = [
    path("cases/", cases.cases, name="cases"),
    path("uploads/", uploads.uploads, name="uploads"),
    path("uploads/template/", uploads.manifest_template, name="manifest_template"),
    path("criteria/", collections.criteria, name="criteria"),
    path("settings/", collections.settings, name="settings"),
    path("activity/", jobs.activity, name="activity"),
]

app_name = "cases"
urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-in/<int:user_id>/<token>/", accounts.sign_in_link, name="sign_in_link"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", accounts.new_token, name="new_token"),
    path("account/tokens/<slug:key>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("people/", people.people, name="people"),
    path("people/<int:user_id>/", people.person, name="person"),
    path("jobs/", jobs.jobs, name="jobs"),
    path("jobs/<int:job_id>/", jobs.job, name="job"),
    path("jobs/<int:job_id>/retry/", jobs.retry, name="retry"),
    path("collections/", collections.collections, name="collections"),
    path("collections/<int:collection_id>/", include(collection_tabs)),
    path("cases/<int:case_id>/", cases.case, name="case"),
    path("cases/<int:case_id>/retire/", cases.retire, name="retire"),
    path("cases/<int:case_id>/poster/", cases.poster, name="poster"),
    path("cases/<int:case_id>/original/", cases.original, name="original"),
    path("uploads/<int:upload_id>/", uploads.upload, name="upload"),
]
