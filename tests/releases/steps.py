"""Plan the steps that a release records, and that every later one must take with equal results."""

import re

from django.urls import URLResolver, get_resolver, resolve

from .driver import rolled_back, rows, send
from .inputs import LABELS

PASSWORD = "synthetic-password"
API = "/api/v1"
EXHIBITS = (
    *("scatter", "joint_histogram", "correlations", "within_class", "calibration", "residuals"),
    *("coefficients", "error_histogram", "readers", "difficulty_histogram"),
)


def plan_steps(world, inputs):
    """Return the steps by section, in the order in which they are taken."""
    steps = {
        "stored": list(_stored(world)),
        "addresses": list(_addresses(world)),
        "resumed": list(_resumed(world)),
        "jobs": list(_jobs(world)),
        "requests": list(_requests(world, inputs)),
        "commands": list(_commands(inputs)),
    }
    _check_every_operation(world, [step for section in steps.values() for step in section])
    return steps


def _step(do, user=None, match="values", **more):
    return {"do": do, "match": match} | ({"as": user} if user else {}) | more


def _stored(world):
    for name in ("Stills", "Clips", "Features"):
        yield _step(f"endoquiz evaluate {name} --json")
        for table in ("cases", "neighbours", *["frames"] * (name != "Features")):
            yield _step(f"endoquiz export {name} {table}")
    for table in ("ratings", "answers", "imrmc", "answers --pseudonymise", "imrmc --pseudonymise"):
        yield _step(f"endoquiz export Stills {table}")
    for collection in (world.clips, world.features):
        yield _step(f"GET {API}/collections/{collection}/comparison/", "teacher")
    for exam in (world.closed_exam, world.open_exam):
        yield _step(f"GET {API}/exams/{exam}/report/", "teacher", "close")
    yield _step(f"GET {API}/rating-uploads/{rows('RatingUpload').get().pk}/", "teacher")
    for trainee in ("ann", "bo"):
        yield _step(f"GET {API}/collections/{world.stills}/progress/", trainee, "close")


def _addresses(world):
    """Yield a GET of every route, and a POST of every page, as the first user who is let in."""
    for route in _routes(get_resolver().url_patterns):
        url = _address(world, route)
        methods = ["GET"] if url.startswith(API) else ["GET", "POST"]
        admitted = {method: _admitted(world, method, url) for method in methods}
        assert any(admitted.values()) or url.startswith(API), f"No one reaches {url}"
        varies = re.search("/jobs/|/schema/|/links.csv", url)
        if admitted["GET"]:
            match = "status" if "/schema/" in url else "keys" if varies else "close"
            yield _step(f"GET {url}", admitted["GET"], match, undo=True)
        elif admitted.get("POST"):
            yield _step(f"POST {url}", admitted["POST"], "status", undo=True)
    stills, clips = f"/collections/{world.stills}", f"/collections/{world.clips}"
    for url in (
        *(f"{stills}/dashboard/{name}.csv" for name in EXHIBITS),
        f"{stills}/dashboard/readers.csv?readers=expert",
        f"{stills}/answers/download/?imrmc&pseudonymise",
        *(f"{stills}/retrieval/{name}.csv" for name in ("vote", "subtypes")),
        *(f"{clips}/retrieval/{name}.csv" for name in ("methods", "accuracy", "roc")),
        f"{clips}/retrieval/methods.csv?unit=subsequence",
        f"/collections/{world.features}/retrieval/",
    ):
        yield _step(f"GET {url}", "teacher", "close")


def _admitted(world, method, url):
    for user in ("teacher", "cy", "ann", "admin"):
        with rolled_back():
            status = send(method, url, user, world.tokens[user]).status_code
        if status < 400 or (method == "POST" and status in (400, 409)):
            return user
    return None


def _routes(patterns, prefix=""):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern)


def _address(world, route):
    if route.startswith("sign-in/<"):
        return world.sign_in_link
    paper = rows("Paper").filter(trainee__username="cy").last().quiz
    in_exam = route.startswith("courses/results/")
    case = rows("Case").get(name="still-020" if "difficulty" in route else "clip-000")
    values = {
        "case_id": case.pk,
        "collection_id": world.clips if re.search("retrieval|comparison", route) else world.stills,
        "course_id": rows("Course").get().pk,
        "dispute_id": rows("Dispute").get().pk,
        "exam_id": world.open_exam if route.endswith("/sit/") else world.closed_exam,
        "figure": "roc",
        "import_id": rows("RatingImport").first().pk,
        "invitation_id": rows("Invitation").get().pk,
        "item_id": (paper.items.first() if in_exam else world.answered).pk,
        "job_id": rows("Job").filter(state="done").first().pk,
        "key": rows("AuthToken").get(user__username="teacher").token_key,
        "name": "readers",
        "number": int("mosaics" in route),
        "patient_id": case.patient_id,
        "quiz_id": paper.pk if in_exam else world.level_quiz,
        "reader_id": rows("Reader").first().pk,
        "token": rows("Invitation").get().token,
        "trainee_id": paper.trainee_id,
        "upload_id": rows("RatingUpload" if "rating" in route else "Upload").first().pk,
        "user_id": paper.trainee_id,
    }
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda part: str(values[part[1]]), route)


def _answer(item, trainee, match):
    said = {"choice": LABELS[1], "confidence": "high", "seconds": 3}
    return _step(f"POST {API}/items/{item}/answer/", trainee, match, data=said)


def _resumed(world):
    yield _step(f"POST {API}/exams/{world.open_exam}/sit/", "ann")
    for trainee, quiz in world.open_quizzes():
        yield _step(f"GET {API}/quizzes/{quiz}/next/", trainee)
        yield _step(f"GET {API}/items/{world.pending[quiz]}/media/", trainee)
        yield _answer(world.pending[quiz], trainee, "values")
    for trainee in ("ann", "bo"):
        progress = f"GET {API}/collections/{world.stills}/progress/"
        yield _step(progress, trainee, "close", varies=["answered_at"])
    yield _step(f"GET /courses/{rows('Course').get().pk}/", "teacher")
    yield _step(f"GET {world.sign_in_link}")
    yield _step("POST /sign-in/", data={"username": "cy", "password": PASSWORD})


def _jobs(world):
    # A command that waits for a job also sweeps, which brings back the killed worker's job.
    yield _step("endoquiz rebuild Stills")
    yield _step("jobs")
    for name in ("Stills", "Features"):
        yield _step(f"endoquiz evaluate {name} --json", match="close")
        yield _step(f"endoquiz export {name} cases", match="close")
    yield _step("endoquiz export Stills neighbours", match="close")
    yield _step("endoquiz compare Features --json", match="keys")
    yield _step("endoquiz compare Clips --json", match="keys")
    yield _step("endoquiz export Arrivals frames", match="keys")
    for trainee, quiz in world.open_quizzes():
        yield _step(f"GET {API}/quizzes/{quiz}/next/", trainee, "keys", keep={"item": "item"})
        yield _answer("$item", trainee, "status")
        yield _step(f"GET {API}/quizzes/{quiz}/next/", trainee)
    yield _step(f"GET {API}/exams/{world.open_exam}/report/", "teacher", "close")


def _requests(world, inputs):
    def change(request, user="teacher", match="keys", **more):
        method, path = request.split()
        return _step(f"{method} {API}/{path}", user, match, undo=True, **more)

    inputs.manifest("manifest.csv", ["new-100"], ".jpg")
    inputs.ratings("ratings.csv", ["still-010", "still-011"], "XY")
    stills, upload = (
        f"collections/{world.stills}",
        f"rating-uploads/{rows('RatingUpload').get().pk}",
    )
    collection = {"name": "New", "negative": "a", "positive": "b", "preset": "colon"}
    yield change("POST collections/", data=collection)
    edit = {"diagnosis": LABELS[1], "reason": "Why", "subtype": "Other", "patient": "someone"}
    edit |= {"explanation": "Look", "key_time": 0.5, "microns_per_pixel": 2, "retired": True}
    yield change(f"PATCH cases/{rows('Case').get(name='clip-000').pk}/", match="values", data=edit)
    yield change(f"POST {stills}/uploads/", files={"files": ["manifest.csv", "new-100.jpg"]})
    picture = {"files": {"file": ["new-100.jpg"]}, "data": {"microns_per_pixel": 1.5}}
    yield change(f"POST {stills}/search/", **picture)
    yield change(f"POST collections/{world.clips}/comparison/")
    yield change(f"POST jobs/{rows('Job').filter(state='done').first().pk}/retry/")
    yield change(f"POST {stills}/rating-uploads/", files={"file": ["ratings.csv"]})
    yield change(f"PUT {upload}/", match="values", data=world.choices)
    yield change(f"POST {upload}/confirm/")
    yield change(f"DELETE {upload}/")
    yield change(f"DELETE rating-imports/{rows('RatingImport').first().pk}/")
    reader = rows("Reader").first().pk
    yield change(f"PUT readers/{reader}/", match="values", data={"expertise": "non_expert"})
    yield change(f"POST items/{world.answered.pk}/dispute/", "cy", data={"comment": "Again"})
    quiz = {"collection": "Stills", "level": 1, "length": 2, "review": False, "ask_subtype": True}
    yield _step(f"POST {API}/quizzes/", "cy", "keys", data=quiz, keep={"quiz": "id"})
    yield change("POST quizzes/$quiz/end/", "cy")
    yield _step(f"GET {API}/quizzes/", match="keys")


def _commands(inputs):
    log = [
        (f"learner-{n % 2}", f"case-{n % 3}", LABELS[n % 3 % 2], int(n % 4 > 0)) for n in range(8)
    ]
    inputs.table("log.csv", [("learner", "case", "diagnosis", "correct"), *log])
    yield _step("endoquiz replay_answers $inputs/log.csv --json", match="close")
    yield _step("endoquiz import_ratings Stills $inputs/ratings.csv --dry-run --json")
    cases = [f"listed-{number}" for number in range(4)]
    inputs.manifest("listed.csv", cases)
    inputs.features("features.csv", cases)
    stored = rows("Collection").get(name="Stills").parameters
    every_parameter = " ".join(f"--set {name}={value}" for name, value in stored.items())
    yield _step(
        "endoquiz import_cases Listed $inputs/listed.csv --features $inputs/features.csv "
        f"--positive {LABELS[1]} --preset barrett {every_parameter}"
    )
    yield _step("endoquiz export Listed neighbours", match="close")
    yield _step("endoquiz check_files")
    yield _step("endoquiz backup $scratch/backup.zip")


def _check_every_operation(world, steps):
    def operation(method, url):
        return method.upper(), resolve(url.partition("?")[0]).route

    def filled(url):
        item = str(world.answered.pk)
        return re.sub(r"{\w+}|\$quiz", "1", re.sub(r"{item_id}|\$item", item, url))

    schema = send("GET", f"{API}/schema/", token=world.tokens["admin"]).json()
    offered = {operation(m, filled(path)) for path, each in schema["paths"].items() for m in each}
    taken = {operation(*filled(step["do"]).split()) for step in steps if API in step["do"]}
    assert offered <= taken, f"Add a step for {offered - taken}"
