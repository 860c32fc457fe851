"""The commands of docker-compose.yml as plain processes, against real PostgreSQL and Redis, with two workers."""

import os
import shlex
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import yaml

from pivotcore.runtime import core_count
from pivotlab.serving import stack

from .processes import LONG_RUN, SHORT_RUN, Installation, descendants, wait_for


@pytest.fixture
def database_url():
    """Debian's pg_virtualenv keeps a scratch cluster until standard input ends."""
    tell = 'echo "postgres://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT/postgres"; cat'
    command = ["pg_virtualenv", "-t", "sh", "-c", tell]
    environment = os.environ | {"PGPORT": str(stack.free_port(stack.LOOPBACK))}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as cluster:
        yield next(line.strip() for line in cluster.stdout if line.startswith("postgres://"))
        cluster.communicate()


def is_serving(lab):
    with suppress(OSError):
        return len(lab.api("queue")["workers"]) == 3
    return False


def test_a_backup_restores_into_postgresql_where_two_workers_share_a_sweep(
    database_url, tmp_path, pytestconfig, monkeypatch
):
    with Installation(tmp_path / "laptop") as laptop:
        earlier = laptop.wait_for_status(laptop.api("runs", SHORT_RUN), "finished")
        curves = laptop.api("runs/1/curves")
        laptop.command("backup", tmp_path / "backup.tar")

    services = yaml.safe_load((pytestconfig.rootpath / "docker-compose.yml").read_text())["services"]
    lab, port = Installation(tmp_path / "server"), stack.free_port(stack.LOOPBACK)
    lab.url, lab.token = f"http://127.0.0.1:{port}", laptop.token
    settings = {"DATABASE_URL": database_url, "PIVOTLAB_DATA": str(lab.data), "PIVOTLAB_CORES_PER_RUN": "1"}
    for name, value in {**settings, "PIVOTLAB_REDIS_URL": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    lab.command("restore", tmp_path / "backup.tar")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        lab.command("restore", tmp_path / "backup.tar")
    assert "in use already" in refusal.value.stderr

    with ExitStack() as running:
        (redis := stack.private_redis()).start()
        running.callback(redis.stop)
        for name in ("web", "worker", "worker", "checker"):
            command = services[name]["command"].replace("--host 0.0.0.0", f"--port {port}")
            process = running.enter_context(subprocess.Popen(shlex.split(command)))
            running.callback(process.terminate)
        wait_for(lambda: is_serving(lab))

        restored = lab.api("runs?q=result.requested=2")[0]
        assert [restored[key] for key in ("id", "summary", "config")] == [
            earlier[k] for k in ("id", "summary", "config")
        ]
        assert lab.api("runs/1/curves") == curves
        assert lab.api("runs/1/episodes/0")["header"]["controller"] == "plan"

        if core_count() > 1:
            for run in (long_runs := [lab.api("runs", LONG_RUN) for _ in range(2)]):
                wait_for(lambda run=run: lab.api(f"runs/{run['id']}")["total"])
            pids = [pid for pid, command in descendants(os.getpid()).items() if "workers.run_process" in command]
            assert len({core for pid in pids for core in os.sched_getaffinity(pid)}) == len(pids) == 2
            for run in long_runs:
                lab.api(f"runs/{run['id']}/cancel", {})
        lab.api("sweeps", {"task": 1, "until": "demos", "seeds": [0, 1, 2], "overrides": {"demos.count": 2}})
        runs = [lab.wait_for_status(run, "finished") for run in lab.api("runs?sweep=1")]
        assert [run["attempt"] for run in runs] == [1, 1, 1]
        assert lab.api("compare?sweep=1&group=name")["groups"][0]["seeds"] == 3
        assert wait_for(lambda: lab.api("checks", {"name": "a", "randomise": False})["result"])["share"] == 1
        subprocess.run(services["checker"]["healthcheck"]["test"][1].replace("$$", "$"), shell=True, check=True)
        assert "Wrote" in lab.command("backup", tmp_path / "again.tar")
