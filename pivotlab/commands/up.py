"""`pivotlab up`."""

import os
import re
import socket
from typing import Annotated

import typer

from pivotcore.specs.errors import InputError
from pivotlab.commands.options import DataOption
from webapp.data_folder import DEFAULT_DATA_DIR

MOST_SIMULATED_CELLS = 4  # open at once; each takes about a core
EVERY_INTERFACE = ("0.0.0.0", "::")
LOOPBACK_NAMES = ("127.0.0.1", "::1", "localhost")


def up(
    host: Annotated[str, typer.Option(help="The address to listen on")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one")] = 8000,
    data: DataOption = DEFAULT_DATA_DIR,
    cell: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also serve this real cell, whose robot is on this machine")
    ] = None,
) -> None:
    """Start the web app, with its Redis and workers, until Ctrl-C."""
    from pivotcore.specs.cell import NAME_PATTERN
    from pivotlab.serving import installation, stack
    from webapp.celery import QUEUES, SIMULATED_CELLS_QUEUE, cell_queue

    port = stack.free_port(host, port)
    name = socket.gethostname() if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    os.environ.setdefault("PIVOTLAB_HOSTS", "*" if host in EVERY_INTERFACE else name)
    if misnamed := [each for each in cell or [] if not re.fullmatch(NAME_PATTERN, each)]:
        raise InputError(f"--cell: {misnamed[0]!r} is not the name of a cell")
    workers = [stack.worker(queue) for queue in (*QUEUES, *map(cell_queue, cell or []))]
    workers.append(stack.worker(SIMULATED_CELLS_QUEUE, MOST_SIMULATED_CELLS))
    services = [stack.private_redis(), *workers, stack.web_server(host, port)]
    installation.open_installation(data)
    url = f"http://{name}:{port}"

    def greet() -> None:
        print(f"\nPivot Lab is running, with its data in {data.resolve()}. Ctrl-C stops it.")
        if host not in LOOPBACK_NAMES:
            print("Other machines can reach it, and nothing is encrypted unless you put a TLS proxy in front.")
        print(f"Sign in with this link, which works once:\n\n    {installation.sign_in_link(data, None)}\n", flush=True)

    with installation.serving_alone(data, url):
        stack.serve(services, when_ready=greet)
