"""An instructor's pages for reading rounds. None shows a diagnosis, as they may be a reader too."""

from collections import defaultdict

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import current_user
from accounts.audit.recording import exported
from accounts.mail.mailing import mailing_page
from accounts.mail.models import Delivery, Mail
from cases.access import managed, managed_collection
from cases.models.cases import CaseQuerySet
from common.text import counted
from common.web.forms import form_errors, posted
from common.web.pages import csv_download, paginate
from endoquiz.erasure.reporting import report_erasure
from endoquiz.erasure.services import erase_reading, erase_round
from endoquiz.rounds.exposure import exposures
from endoquiz.rounds.forms import EditRoundForm, NewRoundForm, ReadersForm, ReadingForm
from endoquiz.rounds.links import link_of
from endoquiz.rounds.mail import readers_mailing
from ratings.models import Reading, ReadingItem, Round
from ratings.rounds import services
from ratings.rounds.progress import Progress, ReadingStatus, answer_rows, progress_of
from ratings.rounds.ratings import remove_ratings, store_as_ratings

_ROUNDS = Round.objects.select_related("collection")
_READINGS = Reading.objects.select_related("collection", "round")


@require_safe
def rounds(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    listed = collection.rounds.annotate(case_count=Count("cases")).order_by("-pk")
    page, by_round = paginate(request, listed, 20), defaultdict(list)
    for row in progress_of(Reading.objects.filter(round__in=list(page))):
        by_round[row.reading.round_id].append(row)
    context = {
        "collection": collection,
        "page": page,
        "rows": [(round, _totals(by_round[round.pk])) for round in page],
        "has_cases": collection.cases.servable().exists(),
    }
    return render(request, "rounds/list.html", context)


def _totals(rows: list[Progress]) -> dict[str, int]:
    return {
        "readers": len(rows),
        "finished": sum(row.status == ReadingStatus.FINISHED for row in rows),
        "answered": sum(row.answered for row in rows),
        "asked": sum(row.length if row.is_awaited else row.answered for row in rows),
        "ratings": sum(row.ratings for row in rows),
        "links": sum(bool(row.reading.token) for row in rows),
    }


def new(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    form = NewRoundForm(posted(request), collection)
    if not form.available:
        return redirect("rounds", collection.pk)
    if form.is_valid():
        with form_errors(form):
            fields = form.cleaned_data
            round = services.create_round(
                collection,
                fields["name"],
                form.invitees,
                form.case_ids(),
                fields["readers_per_case"],
                fields["instructions"],
            )
            messages.success(request, "The round has begun. Now send each reader their own link.")
            return redirect(round)
    context = {
        "collection": collection,
        "form": form,
        "has_reserved": _has_reserved(collection.cases.all()),
    }
    return render(request, "rounds/new.html", context)


def _has_reserved(cases: CaseQuerySet) -> bool:
    return cases.servable().filter(patient__reserved=True).exists()


def round_page(request: HttpRequest, round_id: int) -> HttpResponse:
    round = managed(request, _ROUNDS, round_id)
    form = ReadersForm(posted(request))
    if form.is_valid():
        with form_errors(form):
            added = services.add_readers(round, form.invitees)
            messages.success(request, f"{counted(len(added), 'reader')} added. Send them a link.")
            return redirect(round)
    rows = progress_of(round.readings.all())
    exposed = exposures(round.collection, [row.reading for row in rows])
    context = {
        "collection": round.collection,
        "round": round,
        "form": form,
        "rows": [(row, link_of(request, row.reading), exposed.get(row.reading.pk)) for row in rows],
        "totals": _totals(rows),
        "case_count": round.cases.count(),
        "has_reserved": _has_reserved(round.cases.all()),
        "is_local": not settings.PUBLIC_URL,
        "mailing": settings.MAIL and readers_mailing(rows),
    }
    return render(request, "rounds/round.html", context)


def mail_links(request: HttpRequest, round_id: int) -> HttpResponse:
    round = managed(request, _ROUNDS, round_id)
    mailing = readers_mailing(progress_of(round.readings.all()))
    context = {"collection": round.collection, "round": round}
    return mailing_page(request, mailing, "rounds/mail.html", context)


@require_safe
def cases(request: HttpRequest, round_id: int) -> HttpResponse:
    round = managed(request, _ROUNDS, round_id)
    page = paginate(request, round.cases.select_related("patient").order_by("name"))
    items = ReadingItem.objects.filter(reading__round=round, case__in=list(page))
    kinds = (
        items.diagnosed(),
        items.answered().filter(label=None),
        items.waiting().filter(reading__token__isnull=False),
    )
    counts = [dict(some.values_list("case").annotate(Count("pk"))) for some in kinds]
    context = {
        "collection": round.collection,
        "round": round,
        "page": page,
        "rows": [(case, [each.get(case.pk, 0) for each in counts]) for case in page],
    }
    return render(request, "rounds/cases.html", context)


def edit(request: HttpRequest, round_id: int) -> HttpResponse:
    round = managed(request, _ROUNDS, round_id)
    stored = {"name": round.name, "instructions": round.instructions}
    form = EditRoundForm(posted(request), initial=stored)
    if form.is_valid():
        with form_errors(form):
            services.edit_round(round, **form.changes)
            messages.success(request, "Saved.")
            return redirect(round)
    context = {"collection": round.collection, "round": round, "form": form}
    return render(request, "rounds/edit.html", context)


@require_safe
def download(request: HttpRequest, round_id: int) -> HttpResponse:
    round = managed(request, _ROUNDS, round_id)
    file = csv_download(answer_rows(round), f"{round.collection} {round} answers.csv")
    return exported(file, f"answers of round {round.pk}", round.collection)


@require_POST
def withdraw_all(request: HttpRequest, round_id: int) -> HttpResponse:
    round = managed(request, _ROUNDS, round_id)
    services.withdraw_links(round.collection, round.readings.all())
    messages.success(request, "Every link is withdrawn. The answers stay.")
    return redirect(round)


@require_POST
def delete(request: HttpRequest, round_id: int) -> HttpResponse:
    erase_round(round := managed(request, _ROUNDS, round_id))
    report_erasure(
        request, "The round", "The round is deleted, with its answers and their ratings."
    )
    return redirect("rounds", round.collection_id)


def reading_page(request: HttpRequest, reading_id: int) -> HttpResponse:
    reading = managed(request, _READINGS, reading_id)
    stored = {field: getattr(reading, field) for field in ReadingForm.base_fields}
    form = ReadingForm(posted(request), initial=stored)
    if form.is_valid():
        with form_errors(form):
            gone = [Delivery.SENT, Delivery.UNKNOWN]
            was_mailed = Mail.objects.filter(reading=reading, state__in=gone).exists()
            services.edit_reading(reading, **form.changes)
            if was_mailed and reading.token and "email" in form.changes:
                text = (
                    "Their link was mailed to the old address. If that is not theirs, withdraw it."
                )
                messages.warning(request, text)
            return _back(request, reading, "Saved.")
    context = {"collection": reading.collection, "reading": reading, "form": form}
    return render(request, "rounds/reading.html", context)


@require_POST
def withdraw(request: HttpRequest, reading_id: int) -> HttpResponse:
    reading = managed(request, _READINGS, reading_id)
    services.withdraw_links(reading.collection, [reading])
    return _back(request, reading, f"The link of {reading} is withdrawn. Their answers stay.")


@require_POST
def relink(request: HttpRequest, reading_id: int) -> HttpResponse:
    services.replace_link(reading := managed(request, _READINGS, reading_id))
    return _back(request, reading, f"Send {reading} the new link. No earlier one works.")


@require_POST
def use(request: HttpRequest, reading_id: int) -> HttpResponse:
    reading = managed(request, _READINGS, reading_id)
    count = store_as_ratings(reading, current_user(request))
    text = f"Using {counted(count, 'rating')} by {reading}."
    return _back(request, reading, text if count else f"{reading} has given no diagnosis.")


@require_POST
def undo(request: HttpRequest, reading_id: int) -> HttpResponse:
    remove_ratings(reading := managed(request, _READINGS, reading_id))
    return _back(request, reading, f"The ratings by {reading} are undone. Their answers stay.")


@require_POST
def delete_reading(request: HttpRequest, reading_id: int) -> HttpResponse:
    erase_reading(reading := managed(request, _READINGS, reading_id))
    report_erasure(request, "The reader", "The reader is erased, with their answers and ratings.")
    return redirect("round", reading.round_id)


def _back(request: HttpRequest, reading: Reading, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("round", reading.round_id)
