import os
from typing import Any

from django.conf import settings

from accounts.audit.recording import Kind, record
from accounts.sign_in import sign_in_path
from endoquiz.demo.building import demo_accounts, start_demo
from endoquiz.logs import request_logger
from endoquiz.management.commands import start


class Command(start.Command):
    help = (
        "Like start, with a synthetic collection, a simulated class and an account for each role."
    )

    def handle(self, **options: Any) -> None:
        # Lines for requests would scroll the links away. Other web processes read the variable.
        if "ENDOQUIZ_LOG_REQUESTS" not in os.environ:
            os.environ["ENDOQUIZ_LOG_REQUESTS"] = "0"
            # In the settings, since starting the web server sets logging up afresh.
            settings.LOGGING["loggers"][request_logger.name]["level"] = "WARNING"
        super().handle(**options)

    def _announce(self, url: str) -> None:
        collection = start_demo()
        accounts = demo_accounts()
        for user in accounts:
            record(Kind.LINK_GIVEN, "printed", person=user)
        lines = [
            f"EndoQuiz is at {url} and its data is in {settings.DATA_DIR}",
            f"The collection “{collection}” is synthetic. The first time, it takes about a minute.",
            "Its lesson, marks and class of simulated trainees follow the first quiz.",
            "",
            "Sign in with one of these links:",
            *(f"  {user.role:<11} {url}{sign_in_path(user)}" for user in accounts),
            "",
            "Each works once. Start the demo again for new ones. Ctrl-C stops it.",
        ]
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
