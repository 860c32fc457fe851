"""The Celery app. The web process only sends to it; `workers.tasks` holds the tasks."""

from celery import Celery

app = Celery("pivotlab")
app.config_from_object("django.conf:settings", namespace="CELERY")
