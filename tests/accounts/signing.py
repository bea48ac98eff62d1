"""What a person does to get in."""

from django.test import Client

PASSWORD = "crypts and vessels"


def with_password(user, password=PASSWORD):
    user.set_password(password)
    user.save()
    return user


def sign_in(name, password, address="127.0.0.1"):
    data = {"username": name, "password": password}
    return Client().post("/sign-in/", data, REMOTE_ADDR=address).status_code


def choose_password(client, password, page="/account/", **more):
    return client.post(page, {"new_password1": password, "new_password2": password, **more})


def token_works(token):
    reply = Client().get("/api/v1/collections/", HTTP_AUTHORIZATION=f"Token {token}")
    return reply.status_code == 200
