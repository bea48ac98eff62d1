from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse

from jobs.models import Job


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    Job.objects.exists()  # a database error becomes a 503
    return HttpResponse("ok", content_type="text/plain")
