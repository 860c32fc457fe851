"""An MLflow server on SQLite, holding the same runs as the web app."""

import os
import signal
import sqlite3
import subprocess
import urllib.request
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from pivotlab.serving.stack import LOOPBACK, free_port
from tests.web.processes import wait_for


@contextmanager
def mlflow_server(program: str, database: Path) -> Iterator[str]:
    """One worker, like ours, with its background jobs and telemetry off. Yields its address."""
    port = free_port(LOOPBACK)
    command = [program, "server", "--backend-store-uri", f"sqlite:///{database}", "--port", str(port), "--workers", "1"]
    settings = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def is_ready() -> bool:
        assert server.poll() is None, f"{command} exited"
        with suppress(OSError), urllib.request.urlopen(f"http://{LOOPBACK}:{port}/health"):
            return True
        return False

    with subprocess.Popen(
        command, cwd=database.parent, env=os.environ | settings, start_new_session=True, **quiet
    ) as server:
        try:
            wait_for(is_ready)
            yield f"{LOOPBACK}:{port}"
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def fill_mlflow(
    database: Path, parameters: Sequence[Mapping[str, Any]], results: Sequence[Mapping[str, float]], curves: np.ndarray
) -> list[str]:
    """Straight into its tables, as logging a million points through its API takes many minutes. Returns the ids."""
    ids = [uuid.uuid4().hex for _ in parameters]
    metric = "(run_uuid, key, value, timestamp, step, is_nan) VALUES (?, ?, ?, ?, ?, 0)"
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executemany(
            "INSERT INTO runs (run_uuid, name, source_type, user_id, status, start_time, end_time, lifecycle_stage,"
            " artifact_uri, experiment_id) VALUES (?, 'teacher', 'LOCAL', 'owner', 'FINISHED', ?, ?, 'active', '', 0)",
            ((run_id, number, number) for number, run_id in enumerate(ids)),
        )
        for run_id, own_parameters, own_results in zip(ids, parameters, results, strict=True):
            given = ((run_id, key, str(value)) for key, value in own_parameters.items() if value is not None)
            connection.executemany("INSERT INTO params (run_uuid, key, value) VALUES (?, ?, ?)", given)
            for table in ("metrics", "latest_metrics"):
                rows = ((run_id, key, value, 0, 0) for key, value in own_results.items())
                connection.executemany(f"INSERT INTO {table} {metric}", rows)
        for run_id, values in zip(ids, curves.tolist(), strict=False):
            points = [(run_id, "critic_loss", value, step, step) for step, value in enumerate(values)]
            connection.executemany(f"INSERT INTO metrics {metric}", points)
            connection.execute(f"INSERT INTO latest_metrics {metric}", points[-1])
        connection.execute("ANALYZE")  # so that it gets its best query plans
    return ids
