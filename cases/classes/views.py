from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cases.access import managed_collection
from cases.classes.forms import ClassesForm
from cases.collections.services import lock_collection
from common.web.forms import form_errors


def classes(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    if request.method == "POST":
        with transaction.atomic():
            lock_collection(collection)
            form, notes = ClassesForm(request.POST, collection), []
            if form.is_valid():
                with form_errors(form):
                    notes = form.save()
        if form.is_valid():
            messages.success(request, " ".join(notes))
            return redirect("cases:classes", collection.pk)
    else:
        form = ClassesForm(None, collection)
    return render(request, "cases/classes.html", {"collection": collection, "form": form})
