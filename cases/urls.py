from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from cases.views import accounts, jobs, people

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
    path("collections/<int:collection_id>/activity/", jobs.activity, name="activity"),
]
