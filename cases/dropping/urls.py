from django.urls import path

from cases.dropping import views

urlpatterns = [
    path("collections/<int:collection_id>/drops/", views.begin, name="begin_drop"),
    path("drops/<int:drop_id>/", views.drop, name="drop"),
    path("drops/<int:drop_id>/plan/", views.plan, name="drop_plan"),
    path("drops/<int:drop_id>/files/", views.add_files, name="drop_files"),
    path("drops/<int:drop_id>/files/<int:file_id>/", views.dropped_file, name="dropped_file"),
    path("drops/<int:drop_id>/names/", views.name_list, name="drop_names"),
    path("drops/<int:drop_id>/import/", views.start, name="import_drop"),
    path("drops/<int:drop_id>/discard/", views.discard, name="discard_drop"),
]
