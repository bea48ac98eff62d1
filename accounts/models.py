from collections.abc import Collection

from django.contrib.auth.hashers import check_password, make_password
from django.contrib.auth.models import AbstractUser
from django.contrib.auth.models import UserManager as DjangoUserManager
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from accounts.audit.models import AuditEvent  # noqa: F401 (Django looks for models here)
from accounts.mail.models import Mail  # noqa: F401
from accounts.names import NAME_RULE, NameKeyField, name_key, normalize_name
from accounts.sso.models import Identity  # noqa: F401

NAME_TAKEN = "Someone already has that name."


class Role(models.TextChoices):
    TRAINEE = "trainee"
    INSTRUCTOR = "instructor"
    ADMIN = "admin"


TEACHING_ROLES = (Role.INSTRUCTOR, Role.ADMIN)


class UserManager(DjangoUserManager["User"]):
    def named(self, name: str) -> list["User"]:
        """Return the accounts with this name in any letter case, the exact spelling first."""
        found = self.filter(name_key=name_key(name)).order_by("pk")
        tidied = normalize_name(name)
        return sorted(found, key=lambda user: (user.username != name, user.username != tidied))

    def get_by_natural_key(self, username: str | None) -> "User":
        if found := self.named(username or ""):
            return found[0]
        raise self.model.DoesNotExist


class User(AbstractUser):
    username = models.CharField(
        max_length=150,
        unique=True,
        validators=[RegexValidator(r"^[\w.@+-][\w.@+'-]*\Z", f"Use only {NAME_RULE.lower()}")],
        error_messages={"unique": NAME_TAKEN},
    )
    name_key = NameKeyField(editable=False, blank=True)
    # 0, unless an older account has the same key: release 1 on SQLite let in both Éva and éva.
    name_rank = models.PositiveSmallIntegerField(default=0, editable=False)
    role = models.CharField(max_length=10, choices=Role, default=Role.TRAINEE)
    # While such an account is unused, its instructor gets links, and another roster may reuse it.
    from_roster = models.BooleanField(default=False)
    # Once the password has been hashed anew: the session hashes after and before, as "new:old".
    rehashed = models.CharField(
        max_length=129, blank=True, default="", db_default="", editable=False
    )

    objects = UserManager()  # type: ignore[misc]

    class Meta:
        app_label = "cases"  # AUTH_USER_MODEL cannot change, so its migrations stay there
        constraints = [
            models.UniqueConstraint(fields=["name_key", "name_rank"], name="one_account_per_name")
        ]

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        self.username = normalize_name(self.username)
        super().clean_fields(exclude)

    def clean(self) -> None:
        super().clean()
        if self._state.adding and User.objects.named(self.username):
            raise ValidationError({"username": NAME_TAKEN})

    def check_password(self, raw_password: str | None) -> bool:
        """Check the password. Django's own also upgrades its hash, which voids sign-in links."""
        return check_password(raw_password, self.password)

    def rehash_password(self, raw_password: str) -> None:
        """Store the same password under today's hasher, without ending any session."""
        password = make_password(raw_password)
        after = User(password=password).get_session_auth_hash()
        rehashed = f"{after}:{self.get_session_auth_hash()}"
        # Not over a password that was changed while this one was being hashed.
        unchanged = User.objects.filter(pk=self.pk, password=self.password)
        if unchanged.update(password=password, rehashed=rehashed):
            self.password, self.rehashed = password, rehashed

    def get_session_auth_hash(self) -> str:
        """Return what sessions hold of the password. It outlasts a rehash, but not a change."""
        current = super().get_session_auth_hash()
        after, _, before = self.rehashed.partition(":")
        return before if after == current else current

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def teaches(self) -> bool:
        return self.role in TEACHING_ROLES
