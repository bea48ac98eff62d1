from django.urls import include, path

from endoquiz.rounds import api, reader, views

round = [
    path("", views.round_page, name="round"),
    path("cases/", views.cases, name="round_cases"),
    path("mail/", views.mail_links, name="mail_round"),
    path("edit/", views.edit, name="edit_round"),
    path("answers.csv", views.download, name="download_round"),
    path("withdraw/", views.withdraw_all, name="withdraw_round"),
    path("delete/", views.delete, name="delete_round"),
]
reading = [
    path("", views.reading_page, name="reading"),
    path("withdraw/", views.withdraw, name="withdraw_reading"),
    path("link/", views.relink, name="relink_reading"),
    path("use/", views.use, name="use_reading"),
    path("undo/", views.undo, name="undo_reading"),
    path("delete/", views.delete_reading, name="delete_reading"),
]
urlpatterns = [
    path("collections/<int:collection_id>/rounds/", views.rounds, name="rounds"),
    path("collections/<int:collection_id>/rounds/new/", views.new, name="new_round"),
    path("rounds/<int:round_id>/", include(round)),
    path("readings/<int:reading_id>/", include(reading)),
    path("read/<slug:secret>/", reader.page, name="read"),
]

api_reader = [
    path("", reader.ReaderPlace.as_view(), name="api_reader_place"),
    path("items/<uuid:item_id>/answer/", reader.ReaderAnswer.as_view()),
    path("items/<uuid:item_id>/media/", reader.ReaderMedia.as_view(), name="api_reader_media"),
]
api_patterns = [
    path("collections/<int:collection_id>/rounds/", api.Rounds.as_view()),
    path("rounds/<int:round_id>/", api.OneRound.as_view()),
    path("readings/<int:reading_id>/link/", api.ReadingLink.as_view()),
    path("readings/<int:reading_id>/ratings/", api.ReadingRatings.as_view()),
    path("read/<slug:secret>/", include(api_reader)),
]
