"""What a page shows when a service refuses, or the database cannot be used."""

import logging

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from pivotcore.specs.base import InputError

UNAVAILABLE = "The database cannot be used just now, so nothing was changed. Is its disk full?"

logger = logging.getLogger(__name__)


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return render(request, "refused.html", {"message": str(error)}, status=422)
        if isinstance(error, OperationalError):
            logger.error("The database failed: %s", error)
            return HttpResponse(render_to_string("403.html", {"exception": UNAVAILABLE}), status=503)
        return None
