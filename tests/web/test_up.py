"""`pivotlab up` with its real processes."""

import http.client
import json
import shutil
import socket
import subprocess
import sys
import time

import pytest
import redis
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from .processes import PATIENCE_S, SHORT_RUN, Installation, descendants, wait_until_gone


def session_cookie(lab):
    connection = http.client.HTTPConnection(lab.url.removeprefix("http://"))
    connection.request("GET", lab.command("token", "--sign-in").removeprefix(lab.url))
    cookies = [cookie.partition(";")[0] for cookie in connection.getresponse().headers.get_all("Set-Cookie")]
    connection.close()
    return "; ".join(cookies)


def open_socket(lab, origin, cookie):
    url = lab.url.replace("http", "ws") + "/ws/runs"
    return connect(url, origin=origin, additional_headers={"Cookie": cookie}, proxy=None)


def test_a_socket_needs_a_sign_in_and_our_own_origin(lab):
    cookie = session_cookie(lab)
    for origin, cookies in [(lab.url, ""), ("http://127.0.0.1:1", cookie), (None, cookie)]:
        with pytest.raises(InvalidStatus, match="403"), open_socket(lab, origin, cookies):
            pass


def test_an_idle_socket_stays_live_and_hears_a_run_through(lab):
    with open_socket(lab, lab.url, session_cookie(lab)) as live:
        time.sleep(6)  # longer than the channel layer's blocking read
        lab.api("runs", SHORT_RUN)
        heard = [json.loads(live.recv(PATIENCE_S))["status"]]
        while heard[-1] in ("queued", "running"):
            heard.append(json.loads(live.recv(PATIENCE_S))["status"])
    assert heard[-2:] == ["running", "finished"]


def test_redis_wants_its_password(lab):
    address = descendants(lab.process.pid)[lab.pid_of("redis-server")].split()[1]
    host, port = address.split(":")
    assert host == "127.0.0.1"
    with pytest.raises(redis.AuthenticationError), redis.Redis(host, int(port), retry=None) as client:
        client.ping()


def test_a_folder_or_port_in_use_is_refused(lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port, named in [(0, "already being served"), (taken.getsockname()[1], "--port")]:
            with pytest.raises(subprocess.CalledProcessError) as refusal:
                lab.command("up", "--port", str(port))
            assert refusal.value.returncode == 2
            assert named in refusal.value.stderr


def test_a_large_upload_is_refused_before_it_is_sent(lab):
    connection = http.client.HTTPConnection(lab.url.removeprefix("http://"), timeout=PATIENCE_S)
    connection.request("POST", "/api/objects/import", headers={"Content-Length": str(10**9)})
    answer = connection.getresponse()
    assert (answer.status, b"2,000,000 bytes" in answer.read()) == (413, True)
    connection.close()


def test_ctrl_c_stops_everything_and_the_queue_survives(tmp_path):
    with Installation(tmp_path) as lab:
        run = lab.start_long_run()
        waiting = lab.api("runs", SHORT_RUN)
        started = descendants(lab.process.pid)
    assert lab.process.returncode == 0
    wait_until_gone(started)
    with lab:
        assert lab.api(f"runs/{run['id']}")["status"] == "failed"
        lab.wait_for_status(waiting, "finished")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals a process when its parent dies")
def test_nothing_outlives_a_killed_up(tmp_path):
    with Installation(tmp_path) as lab:
        lab.start_long_run()
        started = descendants(lab.process.pid)
        lab.process.kill()
        wait_until_gone(started)


def test_the_wheel_serves_pages_and_does_a_run_outside_the_checkout(tmp_path, pytestconfig, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=pytestconfig.rootpath, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site/webapp/static/only-in-the-wheel.txt").write_text("found")
    with Installation(tmp_path) as lab:
        assert "New task" in lab.fetch(lab.link)
        assert lab.fetch(f"{lab.url}/static/only-in-the-wheel.txt") == "found"
        assert "customElements" in lab.fetch(f"{lab.url}/static/js/episode-viewer.js")
        lab.wait_for_status(lab.api("runs", SHORT_RUN), "finished")


def test_the_web_and_celery_processes_load_nothing_heavy():
    code = "import sys, workers.tasks, webapp.asgi, webapp.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "mujoco", "casadi", "pyomo", "cv2"} & set(loaded)
