"""What a page shows when a service refuses, or the database cannot be used."""

import logging

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from pivotcore.specs.errors import InputError

UNAVAILABLE = "The database cannot be used just now, so nothing was changed. Is its disk full?"
UNREADABLE = {
    TooManyFilesSent: f"One request holds at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files.",
    TooManyFieldsSent: f"One request holds at most {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS} fields.",
    RequestDataTooBig: f"One request holds at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes beside its files.",
    MultiPartParserError: "The upload is cut short or malformed.",
}

logger = logging.getLogger(__name__)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """For what Django refuses before any view has read it."""
    message = UNREADABLE.get(type(exception), "The request is malformed, or its host is not in PIVOTLAB_HOSTS.")
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=400)
    return HttpResponse(render_to_string("403.html", {"exception": message}), status=400)


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return render(request, "refused.html", {"message": str(error)}, status=422)
        if isinstance(error, OperationalError):
            logger.error("The database failed: %s", error)
            return HttpResponse(render_to_string("403.html", {"exception": UNAVAILABLE}), status=503)
        return None
