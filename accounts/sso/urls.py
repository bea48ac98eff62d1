from django.urls import path

from accounts.sso import views

urlpatterns = [
    # The cookies of a sign-on are sent only to addresses below this one.
    path("sign-in/sso/", views.start, name="sso_start"),
    # Registered with providers, so it never changes.
    path("sign-in/sso/callback/", views.callback, name="sso_callback"),
    path("sign-in/sso/confirm/", views.confirm, name="sso_confirm"),
    path("account/sso/unlink/", views.unlink_own, name="sso_unlink"),
    path(
        "people/<int:user_id>/sso/<int:identity_id>/unlink/",
        views.unlink_person,
        name="sso_unlink_person",
    ),
]
