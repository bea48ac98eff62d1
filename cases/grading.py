"""Whether a diagnosis is right. Trainees' answers and physicians' ratings are graded alike."""

from django.db.models import F, Q


def is_correct(chosen_label_id: int, true_label_id: int) -> bool:
    return chosen_label_id == true_label_id


def correct_condition(chosen_label: str, true_label: str) -> Q:
    """Return `is_correct` as a query condition on two field paths."""
    return Q(**{chosen_label: F(true_label)})
