from django.urls import path

from quiz import course_urls
from quiz.views import feedback, home, quizzes

app_name = "quiz"
urlpatterns = [
    path("", home.home, name="home"),
    path("collections/<int:collection_id>/quizzes/", home.start, name="start"),
    path("quizzes/<int:quiz_id>/", quizzes.quiz, name="quiz"),
    path("quizzes/<int:quiz_id>/end/", quizzes.end, name="end"),
    path("items/<uuid:item_id>/", feedback.feedback, {"template": "quiz/item.html"}, name="item"),
    path(
        "items/<uuid:item_id>/feedback/",
        feedback.feedback,
        {"template": "quiz/_feedback.html"},
        name="feedback",
    ),
    path("items/<uuid:item_id>/poster/", feedback.poster, name="poster"),
    path(
        "items/<uuid:item_id>/examples/<int:number>/poster/", feedback.poster, name="example_poster"
    ),
    *course_urls.urlpatterns,
]
