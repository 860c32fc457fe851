"""An imported run's `object.meshes`. It was a folder of some machine, which nobody here may see or read."""

from pathlib import Path, PurePosixPath

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import MESHES_KEY, meshes_of, with_overrides
from pivotcore.specs.skills import AnyTask, parse_task
from pivotcore.tensor_files import load_arrays, save_arrays

IMPORTED = "imported: "  # no uploaded set's key starts so, and none is taken for these objects by its name


def without_path(task: AnyTask) -> AnyTask:
    values = task.model_dump(mode="json")
    if (folder := meshes_of(values)) is None:
        return task
    name = PurePosixPath(folder).name.removeprefix(IMPORTED)[:60]
    return parse_task(with_overrides(values, {MESHES_KEY: IMPORTED + name}))


def drop_paths_from_weights(folder: Path) -> None:
    """Weights carry the task that they were trained on."""
    for path in folder.glob("*.safetensors"):
        try:
            arrays, details = load_arrays(path)
            if "task" in details and (plain := without_path(task := parse_task(details["task"]))) != task:
                save_arrays(path, arrays, details | {"task": plain.model_dump(mode="json")})
        except (ValueError, AttributeError, TypeError):
            raise InputError(f"{path.name}: damaged, or not written by Pivot Lab") from None
