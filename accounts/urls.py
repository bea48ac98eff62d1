from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import people_views, views
from accounts.audit import views as audit
from accounts.mail import urls as mail
from accounts.sso import urls as sso

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign_in"),
    path("sign-in/<int:user_id>/<token>/", views.sign_in_link, name="sign_in_link"),
    *sso.urlpatterns,
    *mail.urlpatterns,
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("account/", views.account, name="account"),
    path("account/welcome/", views.welcome, name="welcome"),
    path("account/welcome/leave/", views.leave_link, name="leave_link"),
    path("account/tokens/", views.make_token, name="new_token"),
    path("account/tokens/<slug:key>/revoke/", views.revoke_token, name="revoke_token"),
    path("audit/", audit.log, name="audit"),
    path("audit/log.csv", audit.export, name="export_audit"),
    path("people/", people_views.people, name="people"),
    path("people/<int:user_id>/", people_views.person, name="person"),
    path(
        "people/<int:user_id>/tokens/<slug:key>/revoke/",
        people_views.revoke_token,
        name="revoke_persons_token",
    ),
]
