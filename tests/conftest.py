"""Sets Django up on a scratch folder, out of reach of any installation that the environment names."""

import os
import tempfile

import django

DATA = tempfile.TemporaryDirectory(prefix="pivotlab-tests-")

for name in ("DATABASE_URL", "PIVOTLAB_REDIS_URL", "PIVOTLAB_BEHIND_TLS", "PIVOTLAB_HOSTS", "PIVOTLAB_DEBUG"):
    os.environ.pop(name, None)
os.environ.update(PIVOTLAB_DATA=DATA.name, DJANGO_SETTINGS_MODULE="webapp.settings")
django.setup()


def pytest_unconfigure():
    DATA.cleanup()
