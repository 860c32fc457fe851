"""The one episode format: plans, evaluation episodes and trials all replay from it.

A run that has episodes keeps `episodes/<number>.json`, and `episodes/index.json` with their headers in order.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from pivotcore.specs.stored import Versioned, damaged

Planar = tuple[float, float]  # y, z
Pose = tuple[float, float, float]  # y and z of the box's centre in metres, angle in radians

OVER_FORCE = "over the force limit"  # a cause


class Outcome(BaseModel):
    success: bool
    clean_success: bool
    cause: str | None  # why it was not clean, in plain words
    peak_force_n: float  # the largest mean over one control step
    peak_10ms_force_n: float
    final_angle_deg: float  # of a pivoted box; for `rearrange`, from the goal
    final_distance_m: float | None = None  # `rearrange` only: from the goal
    seconds: float  # until the controller stopped or time ran out


class EpisodeHeader(BaseModel):
    controller: str  # "plan", "student", "teacher" or "mpc"
    world: dict[str, float]  # length_m, height_m, width_m, mass_kg, table_friction, wall_friction, finger_friction
    object: str | None = None  # `rearrange` only; its world has radius_m, restitution and other_face, and no box
    outcome: Outcome | None = None  # a plan has none


class Recorded(Versioned):
    header: EpisodeHeader

    @property
    def outcome(self) -> Outcome:
        assert self.header.outcome is not None, "a plan has none"
        return self.header.outcome


class Episode(Recorded):
    """Each list has one entry per entry of `time_s`."""

    barrier_height_m: float  # the wall or lip at y = 0; 0 if there is none
    force_limit_n: float
    time_s: list[float]
    pose: list[Pose]
    fingertip_m: list[Planar]  # centre of the round tip
    force_n: list[Planar]  # of the finger on the box
    surface_forces: list[list[tuple[float, float, float, float]]] | None = None  # plans: y, z in m, then fy, fz in N
    estimates: dict[str, list[float]] | None = None  # students: y_m, z_m, angle_rad and the keys of header.world
    masks_png: list[str] | None = None  # students: what the estimator saw, in base64


_INDEX = TypeAdapter(list[EpisodeHeader])


def write_episodes(run_folder: Path, episodes: Iterable[Recorded]) -> None:
    folder = run_folder / "episodes"
    folder.mkdir(exist_ok=True)
    headers = []
    for number, episode in enumerate(episodes):
        (folder / f"{number}.json").write_text(episode.model_dump_json(), encoding="utf-8")
        headers.append(episode.header)
    (folder / "index.json").write_bytes(_INDEX.dump_json(headers))


def read_episode_index(run_folder: Path) -> list[EpisodeHeader]:
    path = run_folder / "episodes" / "index.json"
    try:
        return _INDEX.validate_json(path.read_bytes()) if path.exists() else []
    except ValidationError:
        raise damaged(path) from None


def read_episode(run_folder: Path, number: int) -> Episode:
    return Episode.read(run_folder / "episodes" / f"{number}.json")
