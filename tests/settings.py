"""The real settings, on a throwaway data folder."""

import atexit
import gc
import os
import shutil
import tempfile

from axe_playwright_python.base import AXE_FILE_PATH

from jobs.isolation import limit_native_threads

limit_native_threads()
# By default the collector keeps walking every object of every library that the tests have loaded.
gc.set_threshold(100_000, 20, 100)
os.environ["ENDOQUIZ_DATA"] = tempfile.mkdtemp(prefix="endoquiz-tests-")
atexit.register(shutil.rmtree, os.environ["ENDOQUIZ_DATA"], ignore_errors=True)

from endoquiz.settings import *  # noqa: F403
from endoquiz.settings import DATA_DIR, DATABASES, LOGGING, STATICFILES_DIRS

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, since threads must see the database as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
STATICFILES_DIRS.append(("axe", AXE_FILE_PATH.parent))
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOGGING["loggers"]["endoquiz.requests"]["level"] = "WARNING"  # they would bury a failure
