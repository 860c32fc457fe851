"""Celery: claim a run, supervise its process, record what it reports."""
