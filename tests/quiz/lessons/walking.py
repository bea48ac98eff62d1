"""Reading lessons as a browser does."""

import re

from django.urls import reverse

from cases.models import Case
from quiz.lessons.services import add_page


def url(name, *objects):
    return reverse(f"quiz:{name}", args=[getattr(each, "pk", each) for each in objects])


def walk(client, lesson, most=99):
    """The reply for each page, from where the lesson opens."""
    replies = [client.get(lesson.get_absolute_url(), follow=True)]
    while len(replies) < most and (following := replies[-1].context.get("next")):
        replies.append(client.get(url("lesson_page", lesson, following.number)))
    return replies


def cases_in(reply):
    """The cases whose files a page names, in order."""
    ids = dict.fromkeys(map(int, re.findall(r"/api/v1/atlas/(\d+)/", reply.text)))
    return [Case.objects.select_related("label", "patient").get(pk=pk) for pk in ids]


def written(collection, *pages, published=True):
    """A lesson with a page for each list of cases, titled `Title 1` with the text `Words 1`…"""
    lesson = collection.lessons.create(title="Crypts", published=published)
    for number, cases in enumerate(pages, 1):
        add_page(lesson, f"Title {number}", f"Words {number}", [case.pk for case in cases])
    return lesson
