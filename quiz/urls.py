from django.urls import include, path

from quiz.atlas import api as atlas_api
from quiz.atlas import views as atlas
from quiz.feedback import api as feedback_api
from quiz.feedback import views as feedback
from quiz.history import views as history
from quiz.progress import api as progress_api
from quiz.progress import views as progress
from quiz.taking import api as taking_api
from quiz.taking import views as taking

item = [
    path("", feedback.page, name="item"),
    path("answer/", feedback.AnswerFromPage.as_view(), name="answer"),
    path("feedback/", feedback.fragment, name="feedback"),
    path("poster/", feedback.poster, name="poster"),
    path("examples/<int:number>/poster/", feedback.poster, name="example_poster"),
]

app_name = "quiz"
urlpatterns = [
    path("", taking.home, name="home"),
    path("collections/<int:collection_id>/quizzes/", taking.start, name="start"),
    path("collections/<int:collection_id>/covers/<int:number>/", taking.cover, name="cover"),
    path("quizzes/<int:quiz_id>/", taking.quiz, name="quiz"),
    path("quizzes/<int:quiz_id>/end/", taking.end, name="end"),
    path("items/<uuid:item_id>/", include(item)),
    path("progress/", progress.own_progress, name="progress"),
    path("progress/quizzes/", history.quizzes, name="history"),
    path("progress/flags/", history.flags, name="flags"),
    path("collections/<int:collection_id>/atlas/", atlas.browse, name="atlas"),
    path("collections/<int:collection_id>/atlas/search/", atlas.search, name="atlas_search"),
    path("atlas/<int:case_id>/", atlas.case, name="atlas_case"),
    path("", include("quiz.lessons.urls")),
]

api_item = [
    path("answer/", feedback_api.GiveAnswer.as_view(), name="api_answer"),
    path("dispute/", feedback_api.DisputeCase.as_view(), name="api_dispute"),
    path("media/", feedback_api.ItemMedia.as_view(), name="api_item_media"),
    path(
        "examples/<int:number>/media/",
        feedback_api.ExampleMedia.as_view(),
        name="api_example_media",
    ),
]
api_atlas = [
    path("neighbours/", atlas_api.Neighbours.as_view(), name="api_atlas_neighbours"),
    path("media/", atlas_api.Media.as_view(), name="api_atlas_media"),
    path("poster/", atlas_api.Poster.as_view(), name="api_atlas_poster"),
    path("words/", atlas_api.Words.as_view(), name="api_atlas_words"),
    path("mosaics/<int:number>/", atlas_api.Mosaic.as_view(), name="api_atlas_mosaic"),
]
api_patterns = [
    path("quizzes/", taking_api.Quizzes.as_view(), name="api_quizzes"),
    path("quizzes/<int:quiz_id>/", taking_api.OneQuiz.as_view(), name="api_quiz"),
    path("quizzes/<int:quiz_id>/next/", taking_api.NextItem.as_view(), name="api_next_item"),
    path("quizzes/<int:quiz_id>/end/", taking_api.EndQuiz.as_view(), name="api_end_quiz"),
    path("items/<uuid:item_id>/", include(api_item)),
    path("collections/<int:collection_id>/progress/", progress_api.OwnProgress.as_view()),
    path("atlas/<int:case_id>/", include(api_atlas)),
    path(
        "collections/<int:collection_id>/search/",
        atlas_api.Search.as_view(),
        name="api_atlas_search",
    ),
]
