"""Django and Celery settings. docs/deployment.md lists the environment variables."""

import os
import warnings
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import dj_database_url

from webapp.assets import ASSETS
from webapp.data_folder import DEFAULT_DATA_DIR, create_data_folder, secret_key

DATA_DIR = create_data_folder(Path(os.environ.get("PIVOTLAB_DATA") or DEFAULT_DATA_DIR))
REDIS_URL = os.environ.get("PIVOTLAB_REDIS_URL", "")
CORES_PER_RUN = int(os.environ.get("PIVOTLAB_CORES_PER_RUN") or 0)  # 0 for all that the worker has

DEBUG = os.environ.get("PIVOTLAB_DEBUG") == "1"
SECRET_KEY = os.environ.get("PIVOTLAB_SECRET_KEY") or secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("PIVOTLAB_HOSTS", "").replace(",", " ").split()]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = os.environ.get("PIVOTLAB_BEHIND_TLS") == "1"
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if SESSION_COOKIE_SECURE else None
SESSION_COOKIE_NAME = "pivotlab_session"  # cookies ignore ports, and other Django sites run on localhost too

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",  # serves the API's reference page without a CDN
    "webapp.accounts",
    "webapp.catalog",
    "webapp.runs",
    "webapp.console",
    "webapp.studies",
    "webapp.shapes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "webapp.accounts.http.RoleMiddleware",
    "webapp.refusals.RefusalMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.static", "webapp.formatting", "webapp.runs.rearranged"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ],
        },
    }
]

_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "pivotlab.sqlite3",
    # Several processes write. IMMEDIATE makes a second writer wait its turn instead of failing halfway.
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    },
}
DATABASES = {"default": dj_database_url.config() if os.environ.get("DATABASE_URL") else _SQLITE}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "tasks"

STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STATICFILES_DIRS = [ASSETS / "static", ("plotly", str(distribution("plotly").locate_file("plotly/package_data")))]
WHITENOISE_USE_FINDERS = True  # so that nobody has to run collectstatic
# WhiteNoise hands Django a plain file, which ASGI then reads in a thread. That is fine for a few small files.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

# Without Redis, as under `manage.py runserver`, pages fall back to polling and runs wait in the database.
CHANNEL_LAYERS: dict[str, Any] = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
if REDIS_URL:
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        # redis-py's default timeout equals the layer's 5 s blocking read, which would drop every idle socket.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 10, "socket_connect_timeout": 1}], "expiry": 10},
    }

CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1}
CELERY_TASK_DEFAULT_QUEUE = "training"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_POOL = "threads"  # a task only watches a child process, and must hear that its worker is stopping
CELERY_WORKER_CONCURRENCY = 1  # for more runs at once, start more workers
CELERY_WORKER_DISABLE_PREFETCH = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # only ends a warning: tasks are acknowledged early
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "INFO"}, "django.request": {"level": "ERROR"}, "workers": {"level": "INFO"}},
}
