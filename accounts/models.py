from django.contrib.auth.models import AbstractUser
from django.contrib.auth.models import UserManager as DjangoUserManager
from django.db import models
from django.db.models.functions import Lower


class Role(models.TextChoices):
    TRAINEE = "trainee"
    INSTRUCTOR = "instructor"
    ADMIN = "admin"


TEACHING_ROLES = (Role.INSTRUCTOR, Role.ADMIN)


class UserManager(DjangoUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        # Tablets capitalise the first letter of a name.
        return self.get(username__iexact=username)


class User(AbstractUser):
    role = models.CharField(max_length=10, choices=Role, default=Role.TRAINEE)

    objects = UserManager()  # type: ignore[misc]

    class Meta:
        app_label = "cases"  # AUTH_USER_MODEL cannot change, so its migrations stay there
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="username_unique_in_any_case",
                violation_error_message="Someone already has that name.",
            )
        ]

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def teaches(self) -> bool:
        return self.role in TEACHING_ROLES
