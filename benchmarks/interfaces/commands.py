"""The command line. Training and judging are kept short, and only show how their time grows."""

import shutil
import sys
from pathlib import Path

from benchmarks.interfaces.timing import Timings, median_of, time_command

PIVOTLAB = Path(sys.executable).with_name("pivotlab")
EXAMPLE = Path(__file__).parents[2] / "examples/pudding-box.toml"
BRIEF = {"demos.count": 3, "teacher.steps": 500, "student.episodes": 4, "evaluation.episodes": 2}


def time_commands(folder: Path, scale: int) -> Timings:
    """`folder` holds the samples and a filled data folder."""
    data, result, backup = ("--data", folder / "data"), folder / "result", folder / "backup.tar"
    recordings = [shutil.copy(folder / "stored/trial.mcap", folder / f"{number}.mcap") for number in range(4)]
    sizes = [f"--set={key}={count * scale}" for key, count in BRIEF.items()]
    trained = folder / "trained"
    commands = {
        "`backup`": ("backup", backup, *data),
        "`restore`": ("restore", backup, "--data", folder / "restored"),
        "`token`": ("token", *data),
        "`objects import`": ("objects", "import", folder / "objects.csv", "--data", folder / "restored"),
        "`runs import`": ("runs", "import", result, *data),
        "`repair`": ("repair", folder / "cut.mcap"),
        "`shapes`": ("shapes", folder / "soap.stl", "--units", "mm", "--out", folder / "shapes"),
        "`run`": ("run", EXAMPLE, "--out", trained, "--preset=smoke", "--set=evaluation.plant=fast", *sizes),
        "`evaluate`": ("evaluate", trained, "--plant=fast", f"--episodes={5 * scale}"),
        "`envelope`": ("envelope", result, "--controller=teacher", f"--episodes={scale}"),
        "`gap`": ("gap", result, *(shutil.copy(recordings[0], folder / f"gap-{n}.mcap") for n in range(scale))),
    }
    timings = {}
    if scale == 1:  # these have no size
        timings["`--help`"] = median_of(lambda: time_command([PIVOTLAB, "--help"]))
        timings["`up`, to its link"] = time_command([PIVOTLAB, "up", "--port=0", "--data", folder / "new"], "/sign-in/")
        commands |= {
            "`tags`": ("tags", "--cell=sim", "--out", folder / "tags.html"),
            "`check`": ("check", EXAMPLE),
            "`calibrate`": ("calibrate", "sim"),
            "`trial`": ("trial", trained, "--cell=sim", "--record", folder / "trial.mcap"),
            "`fit`": ("fit", result, *recordings),
        }
    return timings | {name: time_command([PIVOTLAB, *arguments]) for name, arguments in commands.items()}
