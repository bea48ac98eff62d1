"""Telling the user how far an erasure has come."""

from django.contrib import messages
from django.http import HttpRequest

from accounts.access import current_user
from endoquiz.backups.writing import upgrade_backups_folder
from jobs.hiding import is_purging
from jobs.models import Worker


def report_erasure(request: HttpRequest, subject: str, outcome: str) -> None:
    """Say `outcome` only if the rows are gone. `subject` begins a sentence, as "The patient"."""
    is_admin = current_user(request).is_admin
    if is_purging():
        message = f"{subject} is no longer shown, and a job will delete what is still stored."
    else:
        message = f"{outcome} A job will clear the last traces from the disk."
    if is_admin:
        message += " You can follow it under Jobs."
    message += " Earlier backups are unchanged"
    if is_admin and any(upgrade_backups_folder().glob("*.zip")):
        message += f", including those made before upgrades, in {upgrade_backups_folder()}"
    messages.success(request, f"{message}.")
    if not Worker.any_alive():
        advice = "An admin can start one with the command “endoquiz worker”."
        messages.warning(request, f"No worker is running, so that job is waiting. {advice}")
