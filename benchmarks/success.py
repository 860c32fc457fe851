"""Train the examples with default settings, and judge each on the arm plant, through the command line.

Run as `make bench-success`. It takes over an hour on two cores, and continues where it stopped.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

PIVOTLAB = Path(sys.executable).with_name("pivotlab")
EXAMPLES = Path(__file__).parents[1] / "examples"
EPISODES, EVALUATION_SEED = 200, 9001  # no default was chosen on this seed, nor on training seeds under 100
STUDENT_AND_TEACHER = {"student": [], "teacher": ["--controller=teacher"]}


def box(length_m: float, height_m: float, width_m: float, mass_kg: float) -> list[str]:
    return [f"--set=object.{key}={value}" for key, value in locals().items()]


CONDITIONS: dict[str, dict[str, list[str]]] = {
    "paper-box": {
        **STUDENT_AND_TEACHER,
        "10 mm shorter": ["--set=object.length_m=0.15"],
        # The turn is to the same side as the shift, so the two add up in the image.
        "camera moved 5 cm and 5 degrees": [
            "--set=camera.position_m=[0.73, 0.16, 0.2265]",
            "--set=camera.look_at_m=[0.03, 0.222, 0.1265]",
        ],
    },
    "no-wall": {
        **STUDENT_AND_TEACHER,
        "no lip, table friction 0.9": ["--set=scene.lip_height_m=0.0", "--set=friction.table=0.9"],
    },
    # Objects 003, 008, 009 and 010 of the YCB Object and Model Set (Calli et al., 2015).
    "any-box": {
        "cracker": box(0.21, 0.06, 0.158, 0.411),
        "pudding": box(0.11, 0.035, 0.089, 0.187),
        "gelatin": box(0.085, 0.028, 0.073, 0.097),
        "potted meat": box(0.097, 0.05, 0.082, 0.37),
    },
    "pudding-box": {"student": []},
}


def train(example: str, seed: int, folder: Path) -> dict[str, float]:
    """Memory is the largest sum over all processes, with each shared page counted once."""
    shutil.rmtree(folder, ignore_errors=True)  # a resumed run would be timed in part
    started_s, peak_bytes = time.perf_counter(), 0
    command = [PIVOTLAB, "run", EXAMPLES / f"{example}.toml", f"--out={folder}", f"--seed={seed}"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [run, *run.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(process.memory_full_info().pss for process in family))
            time.sleep(1)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    return {"minutes": round((time.perf_counter() - started_s) / 60, 1), "peak_gb": round(peak_bytes / 1e9, 2)}


def judge(folder: Path, options: list[str]) -> dict[str, Any]:
    command = [PIVOTLAB, "evaluate", folder, f"--episodes={EPISODES}", f"--seed={EVALUATION_SEED}", "--json", *options]
    return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def measure(example: str, seed: int, out: Path) -> dict[str, dict[str, Any]]:
    folder = out / f"{example}-{seed}"
    path = folder.with_suffix(".json")
    results = json.loads(path.read_text()) if path.exists() else {}
    for name, options in {"pipeline": None, **CONDITIONS[example]}.items():
        if name not in results:
            results[name] = train(example, seed, folder) if options is None else judge(folder, options)
            path.write_text(json.dumps(results, indent=2))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/success"))
    parser.add_argument("--examples", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    for example in arguments.examples:
        results = [measure(example, seed, arguments.out) for seed in arguments.seeds]
        print(f"{example}:", ", ".join("{minutes} min and {peak_gb} GB".format(**own["pipeline"]) for own in results))
        for name in CONDITIONS[example]:
            counts = [own[name]["clean_count"] for own in results]
            force_n = statistics.median(own[name]["peak_force_p95_n"] for own in results)
            share = statistics.median(counts) / EPISODES
            print(f"  {name}: {share:.1%} clean, from {counts} of {EPISODES}; peak force p95 {force_n} N", flush=True)


if __name__ == "__main__":
    main()
