from django.urls import include, path

from quiz.lessons import editor, views

lesson = [
    path("", views.enter, name="lesson"),
    path("<int:number>/", views.read, name="lesson_page"),
    path("end/", views.end, name="lesson_end"),
    path("project/", views.project, name="project_lesson"),
    path("project/<int:number>/", views.project, name="project_page"),
    path("edit/", editor.edit, name="edit_lesson"),
    path("edit/begin/", editor.make_editable, name="make_lesson_editable"),
    path("edit/preview/", editor.preview, name="preview_lesson_page"),
    path("edit/cases/", editor.find_cases, name="find_lesson_cases"),
    path("edit/pages/new/", editor.edit_page, name="new_lesson_page"),
    path("edit/pages/<int:page_id>/", editor.edit_page, name="edit_lesson_page"),
    path("edit/pages/<int:page_id>/arrange/", editor.arrange, name="arrange_lesson_page"),
    path("reset/", editor.reset, name="reset_lesson"),
    path("delete/", editor.delete, name="delete_lesson"),
]
urlpatterns = [
    path("collections/<int:collection_id>/lessons/", views.lessons, name="lessons"),
    path("collections/<int:collection_id>/lessons/first/", views.first, name="first_lesson"),
    path("collections/<int:collection_id>/lessons/new/", editor.create, name="new_lesson"),
    path("lessons/<int:lesson_id>/", include(lesson)),
]
