"""`pivotlab up`."""

import os
import socket
from pathlib import Path
from typing import Annotated

import typer

from webapp.data_folder import DEFAULT_DATA_DIR

DataOption = Annotated[
    Path, typer.Option(envvar="PIVOTLAB_DATA", metavar="DIR", help="The folder that holds the database and the runs")
]
EVERY_INTERFACE = ("0.0.0.0", "::")
LOOPBACK_NAMES = ("127.0.0.1", "::1", "localhost")


def up(
    host: Annotated[str, typer.Option(help="The address to listen on")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one")] = 8000,
    data: DataOption = DEFAULT_DATA_DIR,
) -> None:
    """Start the web app, with its Redis and workers, until Ctrl-C."""
    from pivotlab.serving import installation, stack
    from webapp.celery import QUEUES

    port = stack.free_port(host, port)
    name = socket.gethostname() if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    os.environ.setdefault("PIVOTLAB_HOSTS", "*" if host in EVERY_INTERFACE else name)
    services = [stack.private_redis(), *map(stack.worker, QUEUES), stack.web_server(host, port)]
    installation.open_installation(data)
    url = f"http://{name}:{port}"

    def greet() -> None:
        print(f"\nPivot Lab is running, with its data in {data.resolve()}. Ctrl-C stops it.")
        if host not in LOOPBACK_NAMES:
            print("Other machines can reach it, and nothing is encrypted unless you put a TLS proxy in front.")
        print(f"Sign in with this link, which works once:\n\n    {installation.sign_in_link(data, None)}\n", flush=True)

    with installation.serving_alone(data, url):
        stack.serve(services, when_ready=greet)
