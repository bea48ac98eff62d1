from django.urls import path

from quiz.api import exams, items, progress, quizzes

urlpatterns = [
    path("quizzes/", quizzes.Quizzes.as_view(), name="api_quizzes"),
    path("quizzes/<int:quiz_id>/", quizzes.OneQuiz.as_view(), name="api_quiz"),
    path("quizzes/<int:quiz_id>/next/", quizzes.NextItem.as_view(), name="api_next_item"),
    path("quizzes/<int:quiz_id>/end/", quizzes.EndQuiz.as_view(), name="api_end_quiz"),
    path("items/<uuid:item_id>/answer/", items.GiveAnswer.as_view(), name="api_answer"),
    path("items/<uuid:item_id>/dispute/", items.FlagCase.as_view(), name="api_flag_case"),
    path("items/<uuid:item_id>/media/", items.ItemMedia.as_view(), name="api_item_media"),
    path(
        "items/<uuid:item_id>/examples/<int:number>/media/",
        items.ExampleMedia.as_view(),
        name="api_example_media",
    ),
    path("collections/<int:collection_id>/progress/", progress.OwnProgress.as_view()),
    path("exams/", exams.Exams.as_view()),
    path("exams/<int:exam_id>/sit/", exams.Sit.as_view()),
    path("exams/<int:exam_id>/report/", exams.Report.as_view()),
]
