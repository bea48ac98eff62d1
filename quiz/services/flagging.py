"""A trainee's flag on a case whose diagnosis they doubt."""

from quiz.models import Dispute, Item
from quiz.services.feedback import require_feedback

MAX_COMMENT_LENGTH = 2000


def flag_case(item: Item, comment: str) -> Dispute:
    """Flagging it again before the instructor has replied rewrites the comment."""
    require_feedback(item)
    dispute, _ = Dispute.objects.update_or_create(
        case=item.case, trainee=item.quiz.trainee, resolved_at=None, defaults={"comment": comment}
    )
    return dispute


def latest_dispute(item: Item) -> Dispute | None:
    return item.case.disputes.filter(trainee=item.quiz.trainee_id).order_by("pk").last()
