import numpy as np
import pytest
from scipy.stats import binomtest

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import build_pipeline, parse_assignments, read_task_file
from pivotcore.specs.presets import PRESETS
from pivotcore.specs.statistics import wilson_interval
from pivotcore.specs.task import Task
from pivotcore.specs.world import check_fits, draw_world, widened

from .conftest import EXAMPLES


@pytest.mark.parametrize(
    ("assignment", "named"),
    [
        ("object.length_m=-0.1", "object.length_m"),
        ("object.mass_kg=[0.4, 0.1]", "object.mass_kg: the range"),
        ("object.mass_kg=nan", "object.mass_kg"),
        ("object.mass_kg=true", "object.mass_kg"),
        ("object.lenght_m=0.1", "object.lenght_m: unknown key"),
        ("skill=juggle", "skill"),
        ("teacher.reward=bribes", "teacher.reward"),
        ("teacher.steps=0", "teacher: steps"),
        ("demos.model=kinematic", "teacher.reward"),
        ("name.first=1", "name.first"),
    ],
)
def test_bad_input_names_its_field(assignment, named):
    with pytest.raises(InputError, match=named):
        build_pipeline({"name": "Box"}, overrides=parse_assignments([assignment]))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_examples_hold_under_every_preset(path, preset):
    values = read_task_file(path)
    assert build_pipeline(values, preset).task.name == values["name"]


def test_the_example_is_the_default_task():
    task = Task.parse(read_task_file(EXAMPLES / "paper-box.toml"))
    assert task == Task(name=task.name)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    clean = EXAMPLES / "pudding-box.toml"
    saved = tmp_path / "task.toml"
    saved.write_bytes(clean.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_task_file(saved) == read_task_file(clean)


def test_a_number_is_exact_in_evaluation_and_widened_in_training():
    task, rng = Task.parse(read_task_file(EXAMPLES / "pudding-box.toml")), np.random.default_rng(0)
    assert {draw_world(task, rng).mass_kg for _ in range(20)} == {0.187}
    masses_kg = [draw_world(widened(task), rng).mass_kg for _ in range(500)]
    assert (min(masses_kg), max(masses_kg)) == pytest.approx((0.187 * 0.8, 0.187 * 1.2), rel=0.01)


def test_the_fingertip_starts_at_the_same_place_whatever_the_box():
    trained_on, shorter = Task(name="Box"), Task.parse({"name": "Box", "object": {"length_m": 0.1}})
    first, second = (draw_world(task, np.random.default_rng(3), trained_on) for task in (trained_on, shorter))
    assert (first.start_y_m, first.start_z_m) == (second.start_y_m, second.start_z_m)


def test_a_box_that_reaches_the_fingertip_is_refused():
    with pytest.raises(InputError, match=r"object\.length_m"):
        check_fits(Task.parse({"name": "Box", "object": {"length_m": 0.2}}), Task(name="Box"))


def test_any_box_keeps_its_height_ratio():
    task, rng = Task.parse(read_task_file(EXAMPLES / "any-box.toml")), np.random.default_rng(0)
    ratios = [world.height_m / world.length_m for world in (draw_world(task, rng) for _ in range(1000))]
    assert 0.58 < max(ratios) <= 0.6


def test_without_randomisation_every_world_is_the_same():
    task, rng = Task(name="Box", randomise=False), np.random.default_rng(0)
    assert draw_world(widened(task), rng) == draw_world(task, rng)
    assert task.sensor_noise.force_n == 0


@pytest.mark.parametrize(("successes", "count"), [(0, 5), (5, 5), (183, 200)])
def test_wilson_interval_matches_scipy(successes, count):
    expected = binomtest(successes, count).proportion_ci(method="wilson")
    assert wilson_interval(successes, count) == pytest.approx(tuple(expected), abs=1e-6)
