"""The ASGI application: pages, the WebSocket, and housekeeping for as long as the server lives."""

import asyncio
import gc
import os

from asgiref.typing import ASGIReceiveCallable, ASGISendCallable, Scope
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
pages = get_asgi_application()

# These import models, so Django must be set up first.
from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.urls import path, re_path, reverse  # noqa: E402

from webapp.console.consumers import ConsoleConsumer  # noqa: E402
from webapp.console.sessions import close_silent  # noqa: E402
from webapp.runs.consumers import NoSuchSocket, RunsConsumer  # noqa: E402
from webapp.runs.housekeeping import keep_house  # noqa: E402
from webapp.transfers import with_body_limit  # noqa: E402


async def lifespan(scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable) -> None:
    await receive()
    reverse("tasks")  # imports every view, which the first page would otherwise wait for
    gc.freeze()  # or each full collection walks all that was imported, and holds up a page
    housekeeping = asyncio.create_task(keep_house(close_silent))
    await send({"type": "lifespan.startup.complete"})
    await receive()
    housekeeping.cancel()
    await send({"type": "lifespan.shutdown.complete"})


routes = [path("ws/runs", RunsConsumer.as_asgi()), path("ws/cells/<int:cell_id>", ConsoleConsumer.as_asgi())]
sockets = AuthMiddlewareStack(URLRouter([*routes, re_path("", NoSuchSocket.as_asgi())]))
application = ProtocolTypeRouter({"http": with_body_limit(pages), "websocket": sockets, "lifespan": lifespan})
