from dataclasses import asdict

from django.template.loader import render_to_string

from common.confusion import Confusion

NAMES = {7: "normal", 3: "adenoma", 5: "<cancer>"}
ANSWERS = [(7, 7), (5, 3), (5, 3), (5, 5), (7, 3)]


def shown(confusion):
    return render_to_string("_confusion.html", {"confusion": confusion, "caption": "Answers"})


def test_answers_are_counted_by_true_and_chosen_class_in_the_classes_order():
    confusion = Confusion.of(NAMES, ANSWERS)
    assert asdict(confusion) == {
        "classes": ["normal", "adenoma", "<cancer>"],
        "counts": [[1, 1, 0], [0, 0, 0], [0, 2, 1]],
    }
    assert confusion == Confusion.of(NAMES, {(7, 7): 1, (5, 3): 2, (5, 5): 1, (7, 3): 1})
    assert [row.correct for row in confusion.rows] == [(1, 2), (0, 0), (1, 3)]
    assert confusion.table()[::3] == [
        ["diagnosis", "called normal", "called adenoma", "called <cancer>"],
        ["<cancer>", 0, 2, 1],
    ]


def test_one_error_among_many_answers_is_still_shaded():
    row = Confusion.of(NAMES, {(7, 7): 9999, (7, 3): 1}).rows[0]
    assert [cell.shade for cell in row.cells] == [5, 1, 0]


def test_the_page_names_the_commonest_error_as_text():
    assert "&lt;cancer&gt; called adenoma, 2 of 3" in shown(Confusion.of(NAMES, ANSWERS))


def test_nothing_is_shown_for_two_classes_or_no_answers():
    assert not shown(Confusion.of({1: "a", 2: "b"}, [(1, 2)])).strip()
    assert not shown(Confusion.of(NAMES, [])).strip()


def test_thousands_are_separated():
    page = shown(Confusion.of(NAMES, {(7, 7): 12345, (7, 3): 1200}))
    assert "12,345" in page and "1,200 of 13,545" in page
