"""The web app on a filled data folder. No worker runs, so what is queued stays queued."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.urls import URLPattern, get_resolver

from benchmarks.interfaces.api import read_api, write_api
from benchmarks.interfaces.browser import time_browser
from benchmarks.interfaces.client import Client, route_name
from benchmarks.interfaces.lab import Lab
from benchmarks.interfaces.pages import post_forms, read_pages
from benchmarks.interfaces.timing import Timings
from pivotlab.serving import stack
from tests.web.processes import descendants, wait_for
from webapp.api import api

SCRIPTS = {"Pages": read_pages, "API, reading": read_api, "Forms": post_forms, "API, writing": write_api}


def time_web(lab: Lab, parts: Collection[str]) -> dict[str, Timings]:
    timings = {}
    with _serving() as (address, server_pid):
        client = Client(address, server_pid)
        if "browser" in parts:
            timings["Browser"] = time_browser(f"http://{address}", client.session_key, lab)
        if "http" in parts:
            for group, script in SCRIPTS.items():
                timings[group] = client.timings = {}
                script(client, lab)
            missed = _missed([name for own in timings.values() for name in own])
            assert not missed, f"Add these to {Path(__file__).parent}: {', '.join(missed)}"
    return timings


@contextmanager
def _serving() -> Iterator[tuple[str, int]]:
    port = stack.free_port(stack.LOOPBACK)
    with ExitStack() as started:
        for service in (stack.private_redis(), stack.web_server(stack.LOOPBACK, port)):
            service.start()
            started.callback(service.stop)
            wait_for(service.is_ready)
        server_pid = next(pid for pid, command in descendants(os.getpid()).items() if "uvicorn" in command)
        yield f"{stack.LOOPBACK}:{port}", server_pid


def _missed(names: list[str]) -> list[str]:
    """The routes of the URL map, and the operations of the OpenAPI schema, that no name has."""
    wanted = [f" {route_name(str(url.pattern))}`" for url in get_resolver().url_patterns if isinstance(url, URLPattern)]
    for path, operations in api.get_openapi_schema()["paths"].items():
        wanted += [f"`{method.upper()} {route_name(path)}`" for method in operations]
    return [route for route in wanted if not any(route in name for name in names)]
