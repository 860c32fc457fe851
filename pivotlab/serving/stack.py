"""Redis, Celery workers and the web server, started together and stopped together."""

import os
import secrets
import shutil
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotlab.serving.service import Service

LOOPBACK = "127.0.0.1"
PYTHON_MODULE = (sys.executable, "-P", "-m")  # -P keeps the working folder off the import path
POLL_PERIOD_S = 0.25


def free_port(host: str, port: int = 0) -> int:
    """Check that the port can be listened on. For 0, the system picks one."""
    with refusing_os_errors(f"--host {host} --port {port}"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as listener:
            return int(listener.getsockname()[1])


def private_redis() -> Service:
    """A Redis that only processes started after this call can use. It keeps nothing on disk."""
    if shutil.which("redis-server") is None:
        raise InputError("redis-server is not installed; on Debian or Ubuntu, run: sudo apt-get install redis-server")
    port, password = free_port(LOOPBACK), secrets.token_hex(24)
    os.environ["PIVOTLAB_REDIS_URL"] = f"redis://:{password}@{LOOPBACK}:{port}/0"
    config = f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n'
    return Service("Redis", ["redis-server", "-"], partial(_is_listening, LOOPBACK, port), stdin_text=config)


def worker(queue: str, concurrency: int = 1) -> Service:
    options = f"--queues {queue} --hostname {queue}@%h --without-gossip --without-mingle --without-heartbeat"
    options += f" --concurrency {concurrency}"
    command = [*PYTHON_MODULE, "celery", "--app", "workers.tasks", "--quiet", "worker", *options.split()]
    return Service(f"The worker of the {queue} queue", command)


def web_server(host: str, port: int) -> Service:
    # The access log stays off, as it would hold sign-in links.
    options = f"--port {port} --lifespan on --log-level warning --no-access-log --timeout-graceful-shutdown 2"
    command = [*PYTHON_MODULE, "uvicorn", "webapp.asgi:application", "--host", host, *options.split()]
    return Service("The web server", command, partial(_is_listening, host, port))


def serve(services: Sequence[Service], when_ready: Callable[[], None]) -> None:
    """Run until a signal arrives, restarting any service that dies. They stop in reverse order."""
    received: list[int] = []  # not an Event, whose lock a signal handler could wait on for ever
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup keeps its meaning
            signal.signal(number, lambda number, frame: received.append(number))

    def tend(running: Sequence[Service], until: Callable[[], bool]) -> None:
        while not received and not until():
            for service in running:
                service.restart_if_dead()
            time.sleep(POLL_PERIOD_S)

    with ExitStack() as started:
        for service in services:
            service.start()
            started.callback(service.stop)
            tend([service], until=service.is_ready)
            if received:
                return
        when_ready()
        tend(services, until=lambda: False)


def _is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True
