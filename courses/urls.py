from django.urls import include, path

from courses import collection_views, views
from courses.assignments import api as assignments_api
from courses.assignments import views as assignments
from courses.enrolment import views as enrolment
from courses.exams import api, paper_views, report_views
from courses.exams import views as exams
from courses.records import views as records
from courses.trials import api as trials_api
from courses.trials import consent_views
from courses.trials import views as trials
from courses.trials.report import views as trial_reports

course = [
    path("", views.course, name="course"),
    path("trainees/<int:trainee_id>/", views.trainee_progress, name="trainee_progress"),
    path("trainees/<int:trainee_id>/remove/", views.remove_trainee, name="remove_trainee"),
    path("enrol/", enrolment.enrolment, name="enrolment"),
    path("enrol/links.csv", enrolment.sign_in_links, name="sign_in_links"),
    path("enrol/mail/", enrolment.mail_links, name="mail_links"),
    path("enrol/invite/", enrolment.invite, name="invite"),
    path("enrol/<int:invitation_id>/revoke/", enrolment.revoke, name="revoke_invitation"),
    path("assignments/", assignments.assignments, name="assignments"),
    path("assignments/new/<int:collection_id>/", assignments.new, name="new_assignment"),
    path("exams/", exams.exams, name="exams"),
    path("exams/new/", exams.new_exam, name="new_exam"),
    path("trials/", trials.trials, name="trials"),
    path("trials/new/", trials.new, name="new_trial"),
    path("answers/", records.course_records, name="course_records"),
    path(
        "answers/<int:collection_id>/",
        records.download_course_answers,
        name="download_course_answers",
    ),
    path("settings/", views.settings, name="course_settings"),
    path("instructors/add/", views.add_instructor, name="add_instructor"),
    path("instructors/<int:user_id>/remove/", views.remove_instructor, name="remove_instructor"),
    path("collections/<int:collection_id>/assign/", views.assign, name="assign"),
    path("collections/<int:collection_id>/unassign/", views.unassign, name="unassign"),
    path("collections/<int:collection_id>/restrict/", views.restrict, name="restrict"),
    path(
        "collections/<int:collection_id>/hand-over/",
        views.hand_over_collection,
        name="hand_over_collection",
    ),
    path("delete/", views.delete, name="delete_course"),
]
assignment = [
    path("", assignments.assignment, name="assignment"),
    path("completion.csv", assignments.download, name="download_completion"),
    path("edit/", assignments.edit, name="edit_assignment"),
    path("delete/", assignments.delete, name="delete_assignment"),
    path("start/", assignments.start, name="start_assignment"),
]
exam = [
    path("", exams.exam, name="exam"),
    path("open/", exams.open_sitting, name="open_sitting"),
    path("undo-opening/", exams.undo_opening, name="undo_opening"),
    path("closing-time/", exams.set_closing_time, name="set_closing_time"),
    path("close-sitting/", exams.close_sitting, name="close_sitting"),
    path("close/", exams.close_exam, name="close_exam"),
    path("release/", exams.release_patients, name="release_patients"),
    path("delete/", exams.delete_exam, name="delete_exam"),
    path("report/", report_views.course_report, name="exam_report"),
    path("report/<int:trainee_id>/", report_views.trainee_report, name="trainee_report"),
    path("sit/", paper_views.sit, name="sit"),
]
trial = [
    path("", trials.trial, name="trial"),
    path("edit/", trials.edit, name="edit_trial"),
    path("strata/", trials.upload_strata, name="trial_strata"),
    path("invite/", trials.invite, name="invite_to_trial"),
    path("allocate/", trials.allocate, name="allocate"),
    path("end/", trials.end, name="end_trial"),
    path("delete/", trials.delete, name="delete_trial"),
    path("report/", trial_reports.report, name="trial_report"),
    path("export/", trial_reports.export, name="trial_export"),
    path("consent/", consent_views.consent, name="trial_consent"),
]
answers = [
    path("", records.records, name="records"),
    path("download/", records.download_answers, name="download_answers"),
    path("disputes/<int:dispute_id>/resolve/", records.resolve_dispute, name="resolve_dispute"),
]

app_name = "courses"
urlpatterns = [
    path("join/<slug:token>/", enrolment.join, name="join"),
    path("courses/", views.courses, name="courses"),
    path("courses/<int:course_id>/", include(course)),
    path("courses/assignments/<int:assignment_id>/", include(assignment)),
    path("courses/exams/<int:exam_id>/", include(exam)),
    path("courses/trials/<int:trial_id>/", include(trial)),
    path("courses/results/<int:quiz_id>/", paper_views.result, name="exam_result"),
    path("courses/results/<uuid:item_id>/", paper_views.review, name="exam_review"),
    path("courses/results/<uuid:item_id>/media/", paper_views.review_media, name="exam_media"),
    path("collections/<int:collection_id>/answers/", include(answers)),
    path(
        "collections/<int:collection_id>/restrict/",
        collection_views.restrict,
        name="restrict_collection",
    ),
    path(
        "collections/<int:collection_id>/assign/", collection_views.assign, name="assign_collection"
    ),
    path(
        "collections/<int:collection_id>/withdraw/<int:course_id>/",
        collection_views.withdraw,
        name="withdraw_collection",
    ),
]

api_patterns = [
    path("assignments/", assignments_api.OwnAssignments.as_view()),
    path("assignments/<int:assignment_id>/start/", assignments_api.Start.as_view()),
    path("assignments/<int:assignment_id>/completion/", assignments_api.CompletionTable.as_view()),
    path("courses/<int:course_id>/assignments/", assignments_api.CourseAssignments.as_view()),
    path("exams/", api.Exams.as_view()),
    path("exams/<int:exam_id>/sit/", api.Sit.as_view()),
    path("exams/<int:exam_id>/report/", api.Report.as_view()),
    path("trials/", trials_api.OwnTrials.as_view()),
    path("trials/<int:trial_id>/consent/", trials_api.Consent.as_view()),
    path("trials/<int:trial_id>/decline/", trials_api.Decline.as_view()),
    path("trials/<int:trial_id>/withdraw/", trials_api.Withdraw.as_view()),
]
