"""An admin's pages for accounts."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import admin_required
from accounts.forms import NewPersonForm, PersonForm
from accounts.models import User
from accounts.people import add_user
from accounts.sign_in import sign_in_path
from common.web.forms import form_errors, posted
from common.web.pages import paginate


@admin_required
def people(request: HttpRequest) -> HttpResponse:
    form = NewPersonForm(posted(request))
    if form.is_valid():
        with form_errors(form):
            return redirect("accounts:person", add_user(**form.cleaned_data).pk)
    text = request.GET.get("q", "").strip()
    found = User.objects.filter(Q(username__icontains=text) | Q(first_name__icontains=text))
    context = {"form": form, "page": paginate(request, found.order_by("username"))}
    return render(request, "accounts/people.html", context)


@admin_required
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    form = PersonForm(posted(request), instance=user)
    if user == request.user:  # so that there is always an admin left
        form.fields["role"].disabled = form.fields["is_active"].disabled = True
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("accounts:person", user.pk)
    link = request.build_absolute_uri(sign_in_path(user))
    return render(request, "accounts/person.html", {"person": user, "form": form, "link": link})
