"""Requests to the web server, each timed under the name of its route."""

import http.client
import json
import re
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client as TestClient
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import resolve

from benchmarks.interfaces.timing import Timing, Timings, median_of, time_call
from pivotlab.serving.installation import api_token
from webapp.accounts.services import user_named

CSRF_TOKEN = "0" * 32


def route_name(pattern: str) -> str:
    """The same for Django's pattern and for the path in the OpenAPI schema."""
    return "/" + re.sub(r"<[^>]+>|{[^}]+}", "*", pattern).removeprefix("/")


def upload(path: Path) -> SimpleUploadedFile:
    return SimpleUploadedFile(path.name, path.read_bytes())


class Client:
    """Signed in as the owner: by token for the API, and by session for pages."""

    def __init__(self, address: str, server_pid: int) -> None:
        self.timings: Timings = {}
        self._address, self._server_pid, self._token = address, server_pid, api_token(None)
        self.sign_in()

    def sign_in(self) -> None:
        (browser := TestClient()).force_login(user_named(None))
        self.session_key = browser.session.session_key

    def get(self, path: str, note: str = "", **options: Any) -> Any:
        """The median of several requests."""
        return self.send("GET", path, note=note, **options)

    def post(self, path: str, values: Any = None, note: str = "", **options: Any) -> Any:
        return self.send("POST", path, values, note, **options)

    def send(
        self, method: str, path: str, values: Any = None, note: str = "", status: int = 0, is_htmx: bool = False
    ) -> Any:
        """Gives the JSON of the answer, or the id in the address that it redirects to. A refusal must be expected."""
        body, headers = self._encode(path, values or {}) if method != "GET" else (None, {})
        headers |= self._credentials(path) | ({"HX-Request": "true"} if is_htmx else {})
        answers = []

        def ask() -> None:
            with closing(http.client.HTTPConnection(self._address)) as connection:
                connection.request(method, path, body, headers)
                answers.append((response := connection.getresponse(), response.read()))

        def measure() -> Timing:
            return time_call(ask, [self._server_pid])

        name = f"`{method} {route_name(resolve(path.partition('?')[0]).route)}`{note and ', '}{note}"
        self.timings[name] = median_of(measure) if method == "GET" else measure()
        response, content = answers[-1]
        location = response.getheader("Location", "")
        assert response.status == status if status else response.status < 400, (path, response.status, content[-3000:])
        assert "?next=" not in location, f"{path} wants a sign-in"
        if "json" in response.getheader("Content-Type", "") and content:
            return json.loads(content)
        return next(map(int, re.findall(r"\d+", location)), None)

    def _credentials(self, path: str) -> dict[str, str]:
        if path.startswith("/api/"):
            return {"Authorization": f"Bearer {self._token}"}
        cookies = f"{settings.SESSION_COOKIE_NAME}={self.session_key}; {settings.CSRF_COOKIE_NAME}={CSRF_TOKEN}"
        return {"Cookie": cookies, "X-CSRFToken": CSRF_TOKEN}

    @staticmethod
    def _encode(path: str, values: dict[str, Any]) -> tuple[bytes, dict[str, str]]:
        if values.keys() & {"file", "files"}:
            return encode_multipart(BOUNDARY, values), {"Content-Type": MULTIPART_CONTENT}
        if path.startswith("/api/"):
            return json.dumps(values).encode(), {"Content-Type": "application/json"}
        return urlencode(values, doseq=True).encode(), {"Content-Type": "application/x-www-form-urlencoded"}
