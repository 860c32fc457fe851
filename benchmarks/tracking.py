"""The web app's speed beside MLflow's on the same data, and what watching a run costs. Linux only.

Run as `python -m benchmarks.tracking --mlflow PATH`, with the `mlflow` program of an environment of its own.
docs/tracking-speed.md gives the method.
"""

import argparse
import http.client
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.mlflow_peer import fill_mlflow, mlflow_server
from benchmarks.proc import resident_mb
from benchmarks.watching import watch_a_teacher
from pivotcore.specs.pipeline import build_pipeline, flattened
from pivotlab.serving.installation import open_installation
from tests.web.processes import Installation, descendants

CURVES = 10
POINTS_SHOWN = 320  # what MLflow's own charts ask for
REPEATS = 5


def fill_pivotlab(runs: list[dict[str, Any]], task_values: dict[str, Any], curves: np.ndarray) -> None:
    from django.db import transaction

    from webapp.runs import facts
    from webapp.runs.curves import append_points
    from webapp.runs.models import Run

    with transaction.atomic():
        shared = {"task_id": 1, "kind": "teacher", "status": "finished", "task_values": task_values}
        saved = Run.objects.bulk_create(Run(**shared, **run) for run in runs)
        facts.index_runs(saved)
        for run, values in zip(saved, curves, strict=False):
            steps = np.arange(len(values))
            append_points(run.pk, {"critic_loss": np.column_stack([steps, steps, values])})


def asker(address: str, headers: dict[str, str]) -> Callable[..., Any]:
    """Gives a function that makes a request several times, and returns the median time and the answer."""

    def ask(path: str, body: object = None) -> tuple[float, Any]:
        times_ms = []
        for _ in range(1 + REPEATS):
            connection, started_s = http.client.HTTPConnection(address), time.perf_counter()
            request = ("POST", path, json.dumps(body)) if body else ("GET", path, None)
            connection.request(*request, headers | {"Content-Type": "application/json"})
            answer = connection.getresponse().read()
            times_ms.append(1000 * (time.perf_counter() - started_s))
            connection.close()
        return statistics.median(times_ms[1:]), json.loads(answer)

    return ask


def compare_queries(lab: Installation, mlflow: str, run_count: int, point_count: int) -> None:
    rng, built = np.random.default_rng(0), build_pipeline({"name": "Benchmark"})
    task_values, config = built.task.model_dump(mode="json"), built.configs["teacher"].model_dump(mode="json")
    results = ("seconds", "steps", "seconds_to_90", "steps_to_90", "clean_success", "peak_force_p95_n")
    runs = [
        {"config": config | {"seed": seed}, "summary": {key: rng.random() for key in results}}
        for seed in range(run_count)
    ]
    curves = rng.normal(size=(CURVES, point_count)).cumsum(axis=1)
    open_installation(lab.data)
    fill_pivotlab(runs, task_values, curves)
    database = lab.data.parent / "mlflow.sqlite3"
    with mlflow_server(mlflow, database) as address, lab:
        parameters = [flattened({"teacher": run["config"], **task_values}) for run in runs]
        their_ids = fill_mlflow(database, parameters, [run["summary"] for run in runs], curves)
        print("Both are filled.", flush=True)
        ours = asker(lab.url.removeprefix("http://"), {"Authorization": f"Bearer {lab.token}"})
        theirs = asker(address, {})

        our_ms, our_runs = ours("/api/runs?sort=-result.clean_success&limit=100")
        search = {"experiment_ids": ["0"], "order_by": ["metrics.clean_success DESC"], "max_results": 100}
        their_ms, found = theirs("/api/2.0/mlflow/runs/search", search)
        assert [run["info"]["run_id"] for run in found["runs"]] == [their_ids[run["id"] - 1] for run in our_runs]
        report(f"First 100 of {run_count:,} runs, by a result", our_ms, their_ms)

        ids = "&".join(f"id={number + 1}" for number in range(CURVES))
        our_ms, lines = ours(f"/api/compare/curves?key=critic_loss&most_points={POINTS_SHOWN}&{ids}")
        assert [max(line["y"]) for line in lines] == curves.max(axis=1).tolist()
        query = "&".join(
            [f"metric_key=critic_loss&max_results={POINTS_SHOWN}", *map("run_ids={}".format, their_ids[:CURVES])]
        )
        their_ms, found = theirs(f"/ajax-api/2.0/mlflow/metrics/get-history-bulk-interval?{query}")
        assert len({point["run_id"] for point in found["metrics"]}) == CURVES
        report(f"{CURVES} curves of {point_count:,} points", our_ms, their_ms)
        print(f"  at 1,000 points each, as pages ask: {ours(f'/api/compare/curves?key=critic_loss&{ids}')[0]:.1f} ms")
        lab.fetch(lab.link)
        lab.fetch(f"{lab.url}/runs?sort=-result.clean_success")
        report_memory(lab)


def report(what: str, our_ms: float, their_ms: float) -> None:
    print(f"{what}: {our_ms:.1f} ms, MLflow {their_ms:.0f} ms, {their_ms / our_ms:.1f} times", flush=True)


def report_memory(lab: Installation) -> None:
    words = ("uvicorn", "--queues training", "--queues short", "check_process")
    for pid, command in descendants(lab.process.pid).items():
        for word in filter(command.__contains__, words):
            print(f"Memory of {word}: {resident_mb(pid, 'VmRSS'):.0f} MB, at most {resident_mb(pid, 'VmHWM'):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlflow", help="Its program. Without it, the queries are left out")
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--watch-s", type=float, default=30, help="With a page open, and as long without; 0 skips it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        lab = Installation(Path(scratch))
        if options.mlflow:
            compare_queries(lab, options.mlflow, options.runs, options.points)
        if options.watch_s:
            with lab:
                watch_a_teacher(lab, options.watch_s)
                report_memory(lab)


if __name__ == "__main__":
    main()
