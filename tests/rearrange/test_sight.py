"""The simulated depth cameras, and following an object through their clouds."""

from dataclasses import replace

import numpy as np
import pytest

from pivotcore.rearrange.convex import clearances
from pivotcore.rearrange.depth_camera import DepthCameras
from pivotcore.rearrange.goals import errand_between
from pivotcore.rearrange.interfaces import Glimpses
from pivotcore.rearrange.plant import PandaPlant
from pivotcore.rearrange.poses import inverse, moved, sizes, turn_about, turned
from pivotcore.rearrange.tracker import FIRST_SURFELS, Tracker
from tests.rearrange.test_plant import TASK, worlds_of

COUNT = 11
ALL = np.ones(COUNT, bool)


@pytest.fixture
def scene():
    worlds = worlds_of(COUNT)
    return worlds, PandaPlant(TASK, COUNT, np.random.default_rng(0)).reset(np.arange(COUNT), worlds)


def test_a_student_is_given_the_near_surface_and_no_truth(scene):
    worlds, true = scene
    exact, bodies = TASK.model_copy(update={"randomise": False}), true.truth.bodies
    given = DepthCameras(exact, worlds, "one-view", np.random.default_rng(0))(true, ALL)
    assert (given.truth, given.sight.known_motion) == (None, None)
    assert given.sight.goal_motion @ true.truth.pose == pytest.approx(bodies.goal)
    for row, count in enumerate(given.sight.counts):
        points_m, cameras_m = given.sight.points_m[row, :count], given.sight.cameras_m[row, :count]

        def clearance_m(own_m, row=row, count=count):
            local = moved(inverse(true.truth.pose[row]), own_m) / bodies.radius_m[row]
            return clearances(bodies.set.solids, np.full(count, bodies.shape[row]), local)[:, 3] * bodies.radius_m[row]

        assert count > 100
        assert np.abs(clearance_m(points_m)).max() < 1e-4
        assert clearance_m(points_m + 0.01 * (cameras_m - points_m)).min() > 0


def test_the_arm_hides_what_lies_behind_it_from_one_view_but_not_from_three(scene):
    worlds, true = scene
    links = true.arm.links.copy()
    links[:, 5, :3, 3] = 0.3 * true.truth.pose[:, :3, 3] + 0.7 * np.array(TASK.camera.positions_m[0])
    hidden, exact = replace(true, arm=replace(true.arm, links=links)), TASK.model_copy(update={"randomise": False})
    one, three = (DepthCameras(exact, worlds, own, np.random.default_rng(0)) for own in ("one-view", "three-views"))
    assert one(hidden, ALL).sight.counts.sum() < 0.1 * one(true, ALL).sight.counts.sum()
    assert three(hidden, ALL).sight.counts.min() > 50


def test_a_dense_cloud_is_thinned_so_that_its_count_shows_how_much_is_hidden():
    glimpses, cloud_m = Glimpses(np.eye(4), np.random.default_rng(0)), np.random.default_rng(0).random((4000, 3))
    counts = [glimpses.sight_of(cloud_m[:count], np.ones(3)).counts[0] for count in (4000, 1000, 0, 4000)]
    assert counts == [512, 175, 0, 512]


def test_the_tracker_follows_a_slide_and_a_half_turn_that_shows_the_far_side(scene):
    worlds, true = scene
    cameras, tracker = DepthCameras(TASK, worlds, "one-view", np.random.default_rng(0)), Tracker(COUNT)
    start = true.truth.pose.copy()
    for share in np.linspace(0, 1, 20):
        true.truth.pose = (
            turn_about(np.tile((0, 0, 3 * share), (COUNT, 1)), start[:, :3, 3], (0, 0.1 * share, 0)) @ start
        )
        tracker.follow(cameras(true, ALL).sight, true.arm.tip_m, np.arange(COUNT))
    error = errand_between(tracker.motion @ start, true.truth.pose, true.truth.bodies.axis)
    assert error.is_done().sum() >= COUNT - 2
    assert np.median(sizes(tracker.centres_m - start[:, :3, 3])) < 0.01


def test_one_look_finds_the_round_objects_that_stand_and_calls_few_others_round():
    worlds, rows, tracker = worlds_of(66), np.arange(66), Tracker(66)
    true = PandaPlant(TASK, 66, np.random.default_rng(0)).reset(rows, worlds)
    tracker.follow(
        DepthCameras(TASK, worlds, "one-view", np.random.default_rng(0))(true, rows >= 0).sight, true.arm.tip_m, rows
    )
    axes = turned(true.truth.pose[:, :3, :3], true.truth.bodies.axis)
    stands, is_round, looks_round = np.abs(axes[:, 2]) > 0.99, axes.any(axis=1), tracker.round_axes.any(axis=1)
    assert stands.sum() >= 3
    assert (tracker.round_axes[stands, 2] == 1).mean() > 0.7
    assert looks_round[~is_round].mean() < 0.1


def test_the_tracker_drops_guesses_that_the_camera_refutes(scene):
    worlds, true = scene
    tracker = Tracker(COUNT)
    tracker.follow(
        DepthCameras(TASK, worlds, "one-view", np.random.default_rng(0))(true, ALL).sight,
        true.arm.tip_m,
        np.arange(COUNT),
    )
    guesses = dict(
        zip((own.name for own in true.truth.bodies.set.shapes), tracker.models.sizes / FIRST_SURFELS - 1, strict=True)
    )
    assert guesses["box 0"] > 0.9 > guesses["tool 2"]  # a box is like its mirror image, and a hammer is not
