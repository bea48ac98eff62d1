from django.urls import path

from accounts.mail import views

urlpatterns = [
    path("sign-in/forgot/", views.forgot_password, name="forgot_password"),
    path("account/address/", views.own_address, name="address"),
    path("account/address/<token>/", views.confirm_address, name="confirm_address"),
    path("people/<int:user_id>/address/", views.persons_address, name="persons_address"),
    path("mail/", views.overview, name="mail"),
]
