"""Settings, all driven by the environment. docs/deployment.md lists the variables."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF
from django.contrib.messages import constants as message_levels

from accounts.audit.config import read_audit_days
from accounts.mail.config import read_mail_config
from accounts.sso.config import read_config
from endoquiz.data_folder import open_data_folder, secret_key

django_stubs_ext.monkeypatch()
env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

DATA_DIR = open_data_folder()
MEDIA_ROOT = DATA_DIR / "media"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
SECRET_KEY = secret_key(DATA_DIR)
DEBUG = False

PUBLIC_URL = env.str("ENDOQUIZ_URL", default="").rstrip("/")
HTTPS = env.bool("ENDOQUIZ_HTTPS", default=False)
TRUSTED_PROXY = env.str("ENDOQUIZ_PROXY", default="127.0.0.1")
NGINX_MEDIA_LOCATION = env.str("ENDOQUIZ_NGINX_MEDIA", default="")
OIDC = read_config(os.environ)  # not `env`, which expands a secret that begins with $
MAIL = read_mail_config(os.environ)
DINOV2_MODEL = env.str("ENDOQUIZ_DINOV2", default="") or "facebook/dinov2-small"
AUDIT_DAYS = read_audit_days(os.environ)
LOG_REQUESTS = env.bool("ENDOQUIZ_LOG_REQUESTS", default=True)

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

INSTALLED_APPS = [
    "endoquiz",
    "courses",
    "quiz",
    "difficulty",
    "ratings",
    "retrieval",
    "cases",
    "accounts",
    "jobs",
    "common",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "csp",
    "django_htmx",
    "drf_spectacular",
    "knox",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "endoquiz.logs.log_requests",
    "csp.middleware.CSPMiddleware",
    "endoquiz.middleware.private_by_default",
    "endoquiz.null_characters.CleanQueryAndCookies",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "endoquiz.middleware.Common",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "accounts.audit.recording.remember_request",
    "django.contrib.messages.middleware.MessageMiddleware",
    "accounts.login_required.LoginRequired",  # before CSRF, whose cookie may have lapsed too
    "endoquiz.null_characters.CleanPathAndForm",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "endoquiz.middleware.ErrorPages",
    "accounts.sign_in.SpendLink",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "endoquiz.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["common.templatetags.times"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "common.web.forms.FormRenderer"
MESSAGE_TAGS = {message_levels.ERROR: "danger"}
STATIC_URL = "/static/"
STATICFILES_DIRS: list[Path | tuple[str, Path]] = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # so that there is no collectstatic step

DATABASE: dict[str, Any] = (
    env.db("DATABASE_URL")
    if env.str("DATABASE_URL", default="")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "endoquiz.sqlite3"}
)
if DATABASE["ENGINE"].endswith("sqlite3"):
    # A deferred transaction that later writes fails at once when another writer is active.
    DATABASE["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
else:
    # psycopg can prepare only what binds on the server, and that is only common/prepared.py.
    DATABASE.setdefault("OPTIONS", {})["prepare_threshold"] = 1
DATABASES = {"default": {**DATABASE, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

EMBEDDED_BROKER = DATA_DIR / "broker.sqlite3"
CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", default="") or f"sqla+sqlite:///{EMBEDDED_BROKER}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

AUTH_USER_MODEL = "cases.User"
SESSION_ENGINE = "accounts.sessions"
ACCOUNT_BACKEND = "accounts.sessions.AccountBackend"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", ACCOUNT_BACKEND]
PASSWORD_HASHERS = [
    "accounts.hashers.Argon2idHasher",
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",  # release 1's
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "/"
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600

# A hospital shares one address, so a lock on the address alone would shut everyone out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "accounts.lockout.throttled_name"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_CALLABLE = "accounts.lockout.locked_page"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "blob:", "data:"],
        "media-src": [SELF, "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}
if HTTPS:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Each uploaded file stays open until the request ends; more than this go in a zip.
DATA_UPLOAD_MAX_NUMBER_FILES = 500
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "knox.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "endoquiz.null_characters.JsonParser",
        "endoquiz.null_characters.FormParser",
        "endoquiz.null_characters.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "endoquiz.api.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "endoquiz.api.handle_exception",
    "PAGE_SIZE": 100,
}
REST_KNOX = {"TOKEN_TTL": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "EndoQuiz",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "ReadingStatusEnum": "ratings.rounds.progress.ReadingStatus",
        "AssignmentPolicyEnum": "courses.models.Policy",
        "StatusEnum": "courses.assignments.completion.Status",
        "TrialStatusEnum": "courses.trials.statuses.Status",
    },
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
}

LANGUAGE_CODE = "en-gb"
TIME_ZONE = env.str("ENDOQUIZ_TIME_ZONE", default="UTC")
USE_I18N = False

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "endoquiz.logs.SafeFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "endoquiz.requests": {"level": "INFO" if LOG_REQUESTS else "WARNING"},
        "axes": {"level": "ERROR"},  # failed sign-ins are in the audit log
        "django": {"level": "WARNING"},
        "django.server": {"level": "CRITICAL"},  # `runserver` would quote each path
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
