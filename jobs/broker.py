"""The Celery application. It is slow to load, so only what queues or runs jobs imports it."""

from celery import Celery
from django.conf import settings

app = Celery("endoquiz")
app.config_from_object("django.conf:settings", namespace="CELERY")
# A request that queues a job must not hang on a broker that is down.
_options: dict[str, float] = {"max_retries": 0}
if settings.CELERY_BROKER_URL.startswith("redis"):
    _options |= {"socket_connect_timeout": 2, "socket_timeout": 5}
app.conf.broker_transport_options = _options
app.set_default()
