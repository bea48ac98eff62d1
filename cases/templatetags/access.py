from accounts.models import User
from cases.models import Collection
from common.templatetags.navigation import register


@register.filter
def manages(user: User, collection: Collection) -> bool:
    return Collection.objects.managed_by(user).filter(pk=collection.pk).exists()
