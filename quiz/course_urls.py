"""The pages of courses, exams, progress and records."""

from django.urls import include, path

from quiz.views import courses, enrolment, exam_reports, exams, papers, progress, records

course = [
    path("", courses.course, name="course"),
    path("trainees/<int:trainee_id>/", progress.trainee_progress, name="trainee_progress"),
    path("trainees/<int:trainee_id>/remove/", courses.remove_trainee, name="remove_trainee"),
    path("enrol/", enrolment.enrolment, name="enrolment"),
    path("enrol/links.csv", enrolment.sign_in_links, name="sign_in_links"),
    path("enrol/invite/", enrolment.invite, name="invite"),
    path("enrol/<int:invitation_id>/revoke/", enrolment.revoke, name="revoke_invitation"),
    path("exams/", exams.exams, name="exams"),
    path("exams/new/", exams.new_exam, name="new_exam"),
    path("settings/", courses.settings, name="course_settings"),
    path("collections/<int:collection_id>/assign/", courses.assign, name="assign"),
    path("collections/<int:collection_id>/unassign/", courses.unassign, name="unassign"),
    path("collections/<int:collection_id>/restrict/", courses.restrict, name="restrict"),
    path("delete/", courses.delete, name="delete_course"),
]
exam = [
    path("", exams.exam, name="exam"),
    path("open/", exams.open_sitting, name="open_sitting"),
    path("close-sitting/", exams.close_sitting, name="close_sitting"),
    path("close/", exams.close_exam, name="close_exam"),
    path("release/", exams.release_patients, name="release_patients"),
    path("delete/", exams.delete_exam, name="delete_exam"),
    path("report/", exam_reports.course_report, name="exam_report"),
    path("report/<int:trainee_id>/", exam_reports.trainee_report, name="trainee_report"),
    path("sit/", papers.sit, name="sit"),
]
answers = [
    path("", records.records, name="records"),
    path("download/", records.download_answers, name="download_answers"),
    path("disputes/<int:dispute_id>/resolve/", records.resolve_dispute, name="resolve_dispute"),
]

urlpatterns = [
    path("progress/", progress.own_progress, name="progress"),
    path("join/<slug:token>/", enrolment.join, name="join"),
    path("courses/", courses.courses, name="courses"),
    path("courses/<int:course_id>/", include(course)),
    path("courses/exams/<int:exam_id>/", include(exam)),
    path("courses/results/<int:quiz_id>/", papers.result, name="exam_result"),
    path("courses/results/<uuid:item_id>/", papers.review, name="exam_review"),
    path("courses/results/<uuid:item_id>/media/", papers.review_media, name="exam_media"),
    path("collections/<int:collection_id>/answers/", include(answers)),
]
