from celery import Celery
from django.apps import AppConfig
from django.conf import settings


class EndoquizConfig(AppConfig):
    name = "endoquiz"

    def ready(self) -> None:
        app = Celery("endoquiz")
        app.config_from_object("django.conf:settings", namespace="CELERY")
        # A request that queues a job must not hang on a broker that is down.
        options: dict[str, float] = {"max_retries": 0}
        if settings.CELERY_BROKER_URL.startswith("redis"):
            options |= {"socket_connect_timeout": 2, "socket_timeout": 5}
        app.conf.broker_transport_options = options
        app.set_default()
