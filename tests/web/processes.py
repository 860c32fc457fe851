"""Waiting for things, and a whole installation started as a user starts it."""

import json
import re
import signal
import subprocess
import sys
import time
import urllib.request
from functools import cached_property

PATIENCE_S = 180
LONG_RUN = {"task": 1, "kind": "demos", "config": {"count": 20_000}}
SHORT_RUN = {"task": 1, "kind": "demos", "config": {"count": 2}}


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return value


def living_processes():
    """(parent's id, command) by process id."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="], text=True)
    rows = (line.split(maxsplit=3) for line in listing.splitlines())
    return {int(pid): (int(parent), command) for pid, parent, state, command in rows if not state.startswith("Z")}


def descendants(ancestor):
    """Commands by process id."""
    processes, found = living_processes(), {}
    while children := {
        pid: command
        for pid, (parent, command) in processes.items()
        if parent in {ancestor, *found} and pid not in found
    }:
        found |= children
    return found


def wait_until_gone(pids):
    wait_for(lambda: not living_processes().keys() & set(pids))


class Installation:
    """`pivotlab up` on a folder of its own, with real Redis, Celery and uvicorn."""

    def __init__(self, folder):
        self.data = folder / "data"
        self.output = folder / "output.txt"
        folder.mkdir(exist_ok=True)
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )

    @cached_property
    def token(self):
        return self.command("token")

    def _argv(self, *arguments):
        return [sys.executable, "-P", "-c", "from pivotlab.cli import main; main()", *arguments, "--data", self.data]

    def command(self, *arguments):
        return subprocess.run(self._argv(*arguments), capture_output=True, text=True, check=True).stdout.strip()

    def __enter__(self):
        with self.output.open("w") as output:
            self.process = subprocess.Popen(self._argv("up", "--port", "0"), stdout=output, stderr=output)
        self.link, self.url = wait_for(self._printed_link).group(0, 1)
        return self

    def __exit__(self, *error):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(PATIENCE_S)
        print(self.output.read_text())

    def _printed_link(self):
        assert self.process.poll() is None, self.output.read_text()
        return re.search(r"(http://\S+)/sign-in/\w+", self.output.read_text())

    def api(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return json.loads(self.fetch(urllib.request.Request(f"{self.url}/api/{path}", data, headers)))

    def fetch(self, request):
        with self._opener.open(request) as response:
            return response.read().decode()

    def wait_for_status(self, run, status):
        return wait_for(lambda: (found := self.api(f"runs/{run['id']}"))["status"] == status and found)

    def start_long_run(self):
        run = self.api("runs", LONG_RUN)
        wait_for(lambda: self.api(f"runs/{run['id']}")["done"])
        return run

    def steps_of(self, run):
        return self.api(f"runs/{run['id']}/curves")[0]["steps"]

    def pid_of(self, word):
        return next(pid for pid, command in descendants(self.process.pid).items() if word in command)
