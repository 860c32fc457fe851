"""A signed-in page without a browser: it posts forms and speaks the console's WebSocket."""

import http.cookiejar
import json
import threading
import urllib.parse
import urllib.request
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.web.processes import wait_for


class Person:
    def __init__(self, lab, name="owner"):
        self.lab, self._jar = lab, http.cookiejar.CookieJar()
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(self._jar)
        self._opener = urllib.request.build_opener(*handlers)
        self._opener.open(lab.command("token", "--sign-in", "--user", name)).close()
        self.get("/account")  # for its CSRF cookie

    @property
    def cookies(self):
        return {cookie.name: cookie.value for cookie in self._jar}

    def get(self, path):
        with self._opener.open(self.lab.url + path) as response:
            return response.read().decode()

    def post(self, path, values=None):
        data = urllib.parse.urlencode((values or {}) | {"csrfmiddlewaretoken": self.cookies["csrftoken"]}).encode()
        self._opener.open(self.lab.url + path, data).close()

    def socket(self, cell_id, origin=None):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        url = f"{self.lab.url.replace('http', 'ws')}/ws/cells/{cell_id}"
        return connect(url, origin=origin or self.lab.url, additional_headers={"Cookie": cookie}, proxy=None)


class Page:
    """Acknowledges each state, as the real page does, for as long as `is_awake`."""

    def __init__(self, person, cell_id):
        self._socket = person.socket(cell_id).__enter__()
        self.id = json.loads(self._socket.recv())["page"]
        self.state, self.count, self.is_awake = {}, 0, True
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(ConnectionClosed):
            for message in self._socket:
                self.state, self.count = json.loads(message), self.count + 1
                if self.is_awake:
                    self.send("seen")

    def send(self, action, **details):
        self._socket.send(json.dumps({"action": action, "seen_s": self.state.get("time_s", 0), **details}))

    def until(self, condition):
        """Judged on states that are yet to come."""
        count = self.count
        return wait_for(lambda: self.count > count + 1 and condition(self.state))

    def hold(self):
        self.until(lambda state: self.send("hold") or state["holder"] == self.id)
        return self

    def press(self, action, done):
        """As a person would, again if a busy machine let the press expire."""

        def is_done(state):
            if not done(state) and state["activity"] == "idle":
                self.send(action)
                self.until(lambda state: True)
            return done(self.state)

        self.until(is_done)

    def start_trial(self):
        """Returns once the finger is well under way."""
        self.press("arm", lambda state: state["armed"])
        self.send("go-to-start")
        self.press(
            "go-to-start",
            lambda state: state["activity"] == "idle" and all(check["passed"] for check in state["checks"]),
        )
        self.press("start", lambda state: state["activity"] == "start")
        self.until(lambda state: state["loop"] and state["loop"]["steps"] > 3)

    def close(self):
        self._socket.close()
