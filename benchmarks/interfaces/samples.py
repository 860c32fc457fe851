"""Files as users bring them, at a scale of 1 or 10."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import trimesh
from mcap.reader import make_reader
from mcap.writer import Writer

from pivotcore.specs.episode import read_episode, write_episodes
from pivotcore.specs.stored import METRICS_FILE, MetricRow, StoredMetrics

STORED = Path(__file__).parents[2] / "tests/stored/format-1.tar.xz"  # a real pipeline and a real recording


def write_samples(folder: Path, scale: int) -> None:
    with tarfile.open(STORED) as archive:
        archive.extractall(folder / "stored", filter="data")
    _write_sheet(folder / "objects.csv", 200 * scale)
    _write_result(folder / "stored/data/pipelines/1", folder / "result", scale)
    _write_cut_recording(folder / "stored/trial.mcap", folder / "cut.mcap", scale)
    ball = trimesh.creation.uv_sphere(count=(100, 50 * scale))  # convex: CoACD's time goes by the shape, not the size
    ball.apply_scale((60, 40, 15)).export(folder / "soap.stl")
    trimesh.creation.box((120, 80, 50)).export(folder / "box.stl")


def _write_sheet(path: Path, count: int) -> None:
    rows = np.random.default_rng(0).integers((90, 30, 40, 50), (200, 70, 120, 400), (count, 4))
    lines = (f"Carton {number}, {', '.join(map(str, row))}" for number, row in enumerate(rows))
    path.write_text("\n".join(["Name, Length (mm), Height (mm), Width (mm), Mass (g)", *lines]))


def _write_result(stored: Path, folder: Path, scale: int) -> None:
    """The stored pipeline with more episodes, points and lines of log, also as a zip."""
    shutil.copytree(stored, folder)
    (folder / "report.json").write_text("{}")
    write_episodes(folder / "evaluation", [read_episode(stored / "evaluation", 0)] * 100 * scale)
    keys, rng = StoredMetrics.read(stored / "teacher" / METRICS_FILE).rows[-1].values, np.random.default_rng(0)
    steps = range(2000 * scale)
    rows = [MetricRow(step=step, seconds=step / 10, values={key: rng.random() for key in keys}) for step in steps]
    StoredMetrics(rows=rows).write(folder / "teacher" / METRICS_FILE)
    (folder / "teacher/log.txt").write_text("".join(f"step {row.step}: {row.values}\n" for row in rows))
    shutil.make_archive(str(folder), "zip", folder)


def _write_cut_recording(whole: Path, path: Path, copies: int) -> None:
    """With no index, as a killed trial leaves it."""
    with whole.open("rb") as source, path.open("wb") as file:
        writer, messages = Writer(file), [message for *_, message in make_reader(source).iter_messages()]
        writer.start()
        channel = writer.register_channel("/everything", "bytes", 0)
        for message in messages * copies:
            writer.add_message(channel, message.log_time, message.data, message.publish_time)
