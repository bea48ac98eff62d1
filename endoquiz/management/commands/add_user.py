from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from accounts.audit.recording import Kind, record
from accounts.models import Role
from accounts.people import add_user, find_user, new_token
from accounts.sign_in import sign_in_path
from common.errors import Refusal
from endoquiz.server import public_url


class Command(BaseCommand):
    help = "Add a person and print a one-time sign-in link. Run it again for a new link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--token", action="store_true", help="print an API token instead")

    def handle(self, *, name: str, role: str, token: bool, **options: Any) -> None:
        user = find_user(name) or add_user(name, role)
        if user.role != role:
            raise Refusal(f"{user} has the role {user.role}. An admin can change it under People.")
        if not user.is_active:
            raise Refusal(f"{user} is suspended. An admin can change that under People.")
        if token:
            self.stdout.write(new_token(user))
        else:
            record(Kind.LINK_GIVEN, "printed", person=user)
            self.stdout.write(public_url() + sign_in_path(user))
