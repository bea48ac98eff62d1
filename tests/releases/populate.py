"""Fill a new SQLite installation with every kind of row, and stop its jobs at every stage."""

import json
import re
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import connection
from django.db.models import F
from django.utils import timezone

from . import driver
from .driver import rows, run_command, run_jobs
from .inputs import LABELS, Inputs
from .steps import PASSWORD, plan_steps

# Long past, so that a guard that depends on the calendar fails at once and not in some years.
BEGINNING = datetime(2020, 1, 6, 9, tzinfo=UTC)
ROLES = {"admin": "admin", "teacher": "instructor"} | dict.fromkeys(("ann", "bo", "cy"), "trainee")
SMALL = ["--set=radius=10", "--set=step=12", "--set=words=8", f"--positive={LABELS[1]}"]
# Dependencies' tables that the product never writes to.
UNUSED_TABLES = {
    "auth_group_permissions",
    "axes_accessattemptexpiration",
    "axes_accessfailurelog",
    "axes_accesslog",
    "cases_user_user_permissions",
}


def populate(folder):
    """Fill the installation, and write its steps, without results, into the release's folder."""
    driver.set_clock(BEGINNING)
    driver.hide_dinov2()
    world = World(Inputs(Path(settings.DATA_DIR).parent / "inputs"))
    for stage in (world.collections, world.course, world.history, world.open_work, world.jobs):
        stage()
        driver.set_clock(timezone.now() + timedelta(days=1))
    _check_complete()
    release = {
        "clock": timezone.now().isoformat(),
        "tokens": world.tokens,
        "steps": plan_steps(world, Inputs(Path(folder, "inputs"))),
    }
    Path(folder, "release.json").write_text(json.dumps(release))


def named(prefix, numbers):
    return [f"{prefix}-{number:03}" for number in numbers]


def newest(model, **filters):
    return rows(model).filter(**filters).last()


class World:
    def __init__(self, inputs):
        self.inputs = inputs
        self.tokens = {
            name: run_command("add_user", name, f"--role={role}", "--token").strip()
            for name, role in ROLES.items()
        }

    def send(self, user, request, data=None, files=None):
        response = driver.send(*request.split(), user, self.tokens.get(user), data, files)
        assert response.status_code < 400, (request, response.body)
        return response.json() if response.get("Content-Type") == "application/json" else None

    def collections(self):
        inputs, stills = self.inputs, named("still", range(26))
        run_command("import_cases", "Stills", inputs.manifest("a.csv", stills, ".jpg"), *SMALL)
        clips = inputs.manifest("b.csv", named("clip", range(4)), ".avi")
        run_command("import_cases", "Clips", clips, *SMALL)
        # Named as the demo's cases are, so that its jobs can run on them.
        cases = named("synthetic", range(1, 19))
        features = f"--features={inputs.features('features.csv', cases)}"
        run_command("import_cases", "Features", inputs.manifest("c.csv", cases), features, *SMALL)
        arrivals = inputs.manifest("d.csv", named("first", range(4)), ".jpg")
        run_command("import_cases", "Arrivals", arrivals, *SMALL)
        rows("Collection").update(owner=newest("User", username="teacher"))
        self.stills, self.clips, self.features, self.arrivals = (c.pk for c in rows("Collection"))

        for name, rated in (("first.csv", stills), ("again.csv", stills[:6])):
            run_command("import_ratings", "Stills", inputs.ratings(name, rated, "ABCDEF"))
        counts = [(case, 7, number % 4) for number, case in enumerate(cases)]
        counts = inputs.table("counts.csv", [("case", "readers", "wrong"), *counts])
        run_command("import_ratings", "Features", counts)
        run_command("compare", "Clips")
        run_command("compare", "Features")

    def course(self):
        self.send("teacher", "POST /courses/", {"name": "Spring intake"})
        course = f"/courses/{newest('Course').pk}"
        self.send("teacher", f"POST {course}/collections/{self.stills}/assign/")
        roster = self.inputs.table("roster.csv", [("username", "name"), ("dee", "Dee Doe")])
        self.send("teacher", f"POST {course}/enrol/", files={"file": [roster]})
        self.send("teacher", f"POST {course}/enrol/invite/", {"days": 14})
        for trainee in ("ann", "bo", "cy"):
            self.send(trainee, f"POST /join/{newest('Invitation').token}/")
        patients = list(rows("Patient").filter(collection=self.stills).order_by("pseudonym"))
        figures = ("accuracy", "sensitivity", "specificity", "npv")
        figures += ("high_confidence_accuracy", "high_confidence_npv", "high_confidence_share")
        standards = dict.fromkeys(figures, 60) | {"acceptable_error": 10, "unacceptable_error": 30}
        for name, chosen in (("Closed exam", patients[:2]), ("Open exam", patients[2:4])):
            exam = {"name": name, "patients": [each.pk for each in chosen]}
            exam |= dict.fromkeys(("insist", "ignore_warnings"), "on")  # its name in each release
            self.send("teacher", f"POST {course}/exams/new/?collection={self.stills}&size=4", exam)
            self.send("teacher", f"POST /courses/exams/{newest('Exam').pk}/", standards)
        self.closed_exam, self.open_exam = (exam.pk for exam in rows("Exam"))

    def history(self):
        exam = f"/courses/exams/{self.closed_exam}"
        for occasion in (1, 2):
            opening = {"occasion": occasion, "confirmed": "1-3-0-0"}  # all three finished the first
            self.send("teacher", f"POST {exam}/open/", opening)
            for number, trainee in enumerate(("ann", "bo", "cy")):
                paper = self.send(trainee, f"POST /api/v1/exams/{self.closed_exam}/sit/")["id"]
                self.answer(trainee, paper, [number > 0, occasion > 1, True, number < 2])
        self.send("teacher", f"POST {exam}/close/", {"confirmed": "2-3-0-0"})
        for trainee in ("ann", "bo", "cy"):
            for options in ({"level": 2, "ask_subtype": True}, {}):
                self.answer(trainee, self.start(trainee, length=2, **options), [False, True])
        self.answer("bo", self.start("bo", length=2), [False, False])
        self.answered = newest("Answer", item__quiz__trainee__username="cy").item
        self.send("cy", f"POST /api/v1/items/{self.answered.pk}/dispute/", {"comment": "Surely?"})
        change = {"diagnosis": LABELS[0], "reason": "The histology was reviewed."}
        self.send("teacher", f"PATCH /api/v1/cases/{newest('Case', name='still-025').pk}/", change)
        driver.set_clock(timezone.now() + timedelta(hours=1))
        run_jobs()

    def open_work(self):
        self.level_quiz = self.start("ann", level=3, length=3, ask_subtype=True)
        self.answer("ann", self.level_quiz, [True])
        self.review_quiz = self.start("bo", review=True, length=2)
        closes_at = f"{timezone.now() + timedelta(days=30):%Y-%m-%dT%H:%M}"
        sitting = {"occasion": 1, "closes_at": closes_at}
        self.send("teacher", f"POST /courses/exams/{self.open_exam}/open/", sitting)
        self.open_paper = self.send("ann", f"POST /api/v1/exams/{self.open_exam}/sit/")["id"]
        self.answer("ann", self.open_paper, [True, False])
        self.pending = {
            quiz: self.send(trainee, f"GET /api/v1/quizzes/{quiz}/next/")["item"]
            for trainee, quiz in self.open_quizzes()
        }

        coded = self.inputs.ratings("coded.csv", named("still", range(8)), "GH", ("1", "2"))
        uploads = f"POST /api/v1/collections/{self.stills}/rating-uploads/"
        upload = self.send("teacher", uploads, files={"file": [coded]})["id"]
        self.choices = {
            "columns": {"diagnosis": "rating"},
            "values": {"1": LABELS[0], "2": LABELS[1]},
            "keep": "last",
            "expertise": {"H": "expert"},
            "new_readers": True,
        }
        self.send("teacher", f"PUT /api/v1/rating-uploads/{upload}/", self.choices)

        hashed = PBKDF2PasswordHasher().encode(PASSWORD, "synthetic", iterations=1000)
        rows("User").filter(username="cy").update(password=hashed)
        self.sign_in_link = urlsplit(run_command("add_user", "dee", "--role=trainee").strip()).path

    def jobs(self):
        inputs = self.inputs
        self.upload(self.clips, inputs.manifest("e.csv", ["extra-005"], ".jpg"))
        renamed = {"patient": "patient-99"}
        self.send(
            "admin", f"PATCH /api/v1/cases/{newest('Case', name='synthetic-018').pk}/", renamed
        )
        run_jobs()
        # As if the server had been killed before it removed the files.
        erased = newest("Case", name="first-003")
        media, copy = Path(settings.MEDIA_ROOT, "cases"), inputs.folder / "copy"
        shutil.copytree(media / erased.key.hex, copy)
        with _held("remove_folders"):
            self.send("admin", f"POST /patients/{erased.patient_id}/erase/")
            run_jobs()
        copy.rename(media / erased.key.hex)

        with _held("compare_cases", "compare_family", "describe"):
            self.upload(self.arrivals, inputs.manifest("f.csv", ["moving-006"], ".avi"))
            for collection in (self.clips, self.features):
                self.send("admin", f"POST /api/v1/collections/{collection}/comparison/")
            run_jobs()
        with _held("ingest"):
            self.upload(self.arrivals, inputs.manifest("g.csv", ["second-008"], ".jpg"))
            run_jobs()
        self.upload(self.arrivals, inputs.manifest("h.csv", ["third-009"], ".jpg"))
        trim = {"trim": "", "start": 0.1, "end": 0.9}
        self.send("admin", f"POST /cases/{newest('Case', name='moving-006').pk}/", trim)
        self.send("admin", f"POST /api/v1/collections/{self.features}/comparison/")
        done = newest("Job", kind="rebuild", subject=f"collection:{self.stills}")
        self.send("admin", f"POST /api/v1/jobs/{done.pk}/retry/")
        self._unreachable_jobs()
        # Last, since any later sign-in would clear the record of it.
        self.send(None, "POST /sign-in/", {"username": "nobody", "password": "wrong"})
        rows("Job").filter(due_at__year=9000).update(due_at=F("created_at"))

    def _unreachable_jobs(self):
        """Write the rows that a killed worker leaves, and those of a demo that is nearly drawn."""
        now, jobs = timezone.now(), rows("Job")
        rows("Worker").create(name="1@synthetic", seen_at=now)
        killed = {"state": "running", "attempt": 1, "holds_lock": True, "leased_until": now}
        done = newest("Job", kind="recalibrate")
        jobs.filter(pk=done.pk).update(ended_at=None, **killed)

        def add(kind, arguments, **fields):
            subject = f"collection:{self.features}"
            return jobs.create(
                kind=kind, title=kind, arguments=arguments, subject=subject, **fields
            )

        collection = {"collection_id": self.features}
        demo = add("demo", collection, state="waiting", stage=1, attempt=1, total=1)
        add("demo_clip", {"number": 0}, parent=demo, depth=1)
        add("demo_ratings", collection, lock=demo.subject)

    def open_quizzes(self):
        return [("ann", self.level_quiz), ("bo", self.review_quiz), ("ann", self.open_paper)]

    def start(self, trainee, **options):
        return self.send(trainee, "POST /api/v1/quizzes/", {"collection": "Stills"} | options)["id"]

    def answer(self, trainee, quiz, outcomes):
        for number, correct in enumerate(outcomes):
            item = self.send(trainee, f"GET /api/v1/quizzes/{quiz}/next/")["item"]
            choice = LABELS[newest("Item", pk=item).label.positive == correct]
            said = {"choice": choice, "confidence": ("high", "low")[number % 2], "seconds": 4.5}
            self.send(trainee, f"POST /api/v1/items/{item}/answer/", said)

    def upload(self, collection, manifest):
        media = [
            manifest.with_name(line.split(",")[1])
            for line in manifest.read_text().split("\n")[1:-1]
        ]
        files = {"files": [manifest, *media]}
        self.send("teacher", f"POST /api/v1/collections/{collection}/uploads/", files=files)


@contextmanager
def _held(*kinds):
    """Put off new jobs of these kinds, so that their parents are left waiting."""
    listed = ", ".join(map(repr, kinds))
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE TRIGGER hold AFTER INSERT ON jobs_job WHEN NEW.kind IN ({listed}) "
            "BEGIN UPDATE jobs_job SET due_at = '9000-06-01 00:00:00' WHERE id = NEW.id; END"
        )
    yield
    with connection.cursor() as cursor:
        cursor.execute("DROP TRIGGER hold")


def _check_complete():
    models = apps.get_models(include_auto_created=True)
    empty = {model._meta.db_table for model in models if not model._base_manager.exists()}
    assert empty <= UNUSED_TABLES, f"Give these tables a row: {empty - UNUSED_TABLES}"
    kinds = {
        kind
        for app in apps.get_app_configs()
        if Path(app.path).parent == Path.cwd()
        for source in Path(app.path).rglob("*.py")
        for kind in re.findall(r'@handler\("(\w+)"', source.read_text("utf-8"))
    }
    unfinished = set(rows("Job").filter(ended_at=None).values_list("kind", flat=True))
    assert kinds <= unfinished, f"Leave one of these jobs unfinished: {kinds ^ unfinished}"
