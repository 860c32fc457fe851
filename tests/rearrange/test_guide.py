"""The guide, alone and under the networks that correct it."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from pivotcore.rearrange.depth_camera import DepthCameras
from pivotcore.rearrange.episodes import play
from pivotcore.rearrange.features import insight_into
from pivotcore.rearrange.guide.advice import CORRECTION_M, Guide
from pivotcore.rearrange.lessons import MOST_CORRECTION, RearrangeLessons
from pivotcore.rearrange.plant import PandaPlant
from pivotcore.rearrange.poses import about_z, pose_of, rotation_from, sizes
from pivotcore.rearrange.student import Student, StudentController, new_model
from pivotcore.rearrange.teacher import Teacher, TeacherController, feature_count
from pivotcore.rearrange.worlds import numbered_world, shape_set
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.rearrange import RearrangeTask

BOXES = RearrangeTask.parse({"name": "A box", "object": {"shapes": 1, "family": 5}})
CONFIG = RearrangeStudentConfig(width=16)


def teacher_of(*correction):
    biases = np.zeros((1, 6), np.float32)
    biases[0, : len(correction)] = correction
    weights = {"weights.0": np.zeros((feature_count("correction"), 6), np.float32), "biases.0": biases}
    return Teacher(BOXES, "correction", weights)


def worlds_of(count):
    rng = np.random.default_rng(0)
    return [numbered_world(BOXES, number, rng) for number in range(count)]


def test_told_the_truth_it_pushes_and_topples_a_box_to_its_goal_and_stops():
    worlds = worlds_of(20)
    outcomes = play(BOXES, worlds, TeacherController(teacher_of()), np.random.default_rng(0))
    for other_face in (False, True):
        own = [outcome for world, outcome in zip(worlds, outcomes, strict=True) if world.other_face == other_face]
        assert np.mean([outcome.clean_success for outcome in own]) >= 0.7


def test_an_untrained_student_follows_its_own_guide_from_one_camera(tmp_path):
    torch.set_num_threads(1)
    Student(BOXES, CONFIG, new_model(CONFIG, guided=True), guided=True).save(tmp_path)
    worlds, rng = worlds_of(8), np.random.default_rng(0)
    cameras = DepthCameras(BOXES, worlds, "one-view", rng)
    outcomes = play(BOXES, worlds, StudentController(Student.load(tmp_path)), rng, cameras)
    assert sum(outcome.clean_success for outcome in outcomes) >= 4


def test_it_does_not_topple_a_box_off_the_table():
    [world], shape = worlds_of(1), shape_set(BOXES.object.source).shapes[0]
    lying = pose_of(shape.rests[0].pose[:3, :3], np.array([0.5, 0.22, shape.rests[0].pose[2, 3] * 0.07]))
    worlds = []
    for yaw_rad in np.arange(4) * np.pi / 2:
        start = pose_of(about_z(yaw_rad) @ lying[:3, :3], lying[:3, 3])
        goal = pose_of(rotation_from(np.array([-np.pi / 2, 0, 0])) @ start[:3, :3], np.array([0.5, 0, 0.04]))
        worlds.append(replace(world, body=replace(world.body, radius_m=0.07), start=start, goal=goal))
    outcomes = play(BOXES, worlds, TeacherController(teacher_of()), np.random.default_rng(0))
    assert "fell off the table" not in {outcome.cause for outcome in outcomes}
    assert np.median([outcome.final_angle_deg for outcome in outcomes]) < 20


def test_a_teacher_moves_the_advice_by_no_more_than_its_correction_and_only_at_a_contact():
    observation = PandaPlant(BOXES, 2, np.random.default_rng(0)).reset(np.arange(2), worlds_of(2))
    insight = insight_into(observation, Guide(2))
    insight.advice.is_engaged[:] = True, False
    change = teacher_of(0, 0, 50).act_on(insight, observation.arm).residual - insight.advice.residual
    assert change == pytest.approx(np.array([[0, 0, CORRECTION_M, 0, 0, 0], [0] * 6]))


def test_a_guided_student_is_taught_only_how_its_advice_differs_from_the_teacher():
    task = RearrangeTask.parse({"name": "A box", "object": {"shapes": 1}, "limits": {"steps": 30}})
    lessons = RearrangeLessons(task, CONFIG, teacher_of())
    frames = lessons.collect(lessons.new_model(), 4, 1.0, np.random.default_rng(0))
    corrections = sizes(frames.action[:, :3])
    assert 0 < np.median(corrections) < 0.25
    assert corrections.max() <= MOST_CORRECTION + 1e-9
    assert frames.action[:, 6:] == pytest.approx(0)


def test_a_student_that_goes_blind_lifts_its_hand_and_then_holds_still_without_finishing():
    worlds, rng, heights_m = worlds_of(2), np.random.default_rng(0), []
    cameras, student = (
        DepthCameras(BOXES, worlds, "one-view", rng),
        Student(BOXES, CONFIG, new_model(CONFIG, True), True),
    )

    def failing(observation, active):
        heights_m.append(observation.arm.tip_m[:, 2])
        given = cameras(observation, active)
        given.sight.counts *= len(heights_m) < 30
        return given

    outcomes = play(BOXES, worlds, StudentController(student), rng, failing)
    assert [outcome.seconds for outcome in outcomes] == [30, 30]
    assert np.min(heights_m[:40]) < 0.1 < 0.2 < np.min(heights_m[80:]) <= np.max(heights_m[80:]) < 0.3


def test_a_known_state_is_refused_at_launch_where_nothing_would_use_it():
    with pytest.raises(InputError, match="only a student with `tracking`"):
        build_pipeline({"name": "Any", "skill": "rearrange"}, "paper", overrides={"student.track": "known-state"})
