"""Seeded property tests of the geometry and of the MELFA's packets."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotcore.geometry import centre_at_barrier_m, lengths, limit_length, rotate, to_box_frame
from pivotcore.hardware.melfa_packets import COUNT_RANGE, MOST_OVERTAKEN, Packet, Pose, angles_of, rotation_of
from pivotcore.rearrange.goals import errand_between
from pivotcore.rearrange.poses import from_coordinates, inverse, pose_of, rotation_from, to_coordinates

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
words, slots, counts = st.integers(0, 2**16 - 1), st.binary(min_size=40, max_size=40), st.integers(0, COUNT_RANGE - 1)


def vectors(size, low=-1.0, high=1.0):
    return st.lists(st.floats(low, high), min_size=size, max_size=size).map(np.array)


poses = st.builds(
    lambda turn_rad, position_m: pose_of(rotation_from(turn_rad), position_m)[None], vectors(3, -3, 3), vectors(3)
)


@seeded
@given(vectors(2, 0.015, 0.35), st.floats(0, np.pi / 2), st.booleans())
def test_a_box_at_the_barrier_touches_it_and_the_table(size_m, angle_rad, has_wall):
    centre_m, own_m = (
        centre_at_barrier_m(size_m, angle_rad, has_wall),
        np.array([*product((-0.5, 0.5), repeat=2)]) * size_m,
    )
    corners_m = centre_m + rotate(own_m, angle_rad)
    assert (corners_m[:, 0].min() if has_wall else corners_m[0, 0], corners_m[:, 1].min()) == pytest.approx(
        (0, 0), abs=1e-9
    )
    assert to_box_frame(corners_m, np.array([*centre_m, angle_rad])) == pytest.approx(own_m)


@seeded
@given(vectors(2), st.floats(1e-3, 1))
def test_a_limited_vector_keeps_its_direction(vector, longest):
    limited = limit_length(vector, longest)
    assert lengths(limited) == pytest.approx(min(lengths(vector), longest))
    assert limited * lengths(vector) == pytest.approx(vector * lengths(limited))


@seeded
@given(poses, poses)
def test_an_errand_leads_to_the_goal_and_roundness_only_shortens_it(pose, goal):
    assert from_coordinates(to_coordinates(pose)) @ inverse(pose) == pytest.approx(np.eye(4)[None], abs=1e-9)
    whole, of_round = (errand_between(pose, goal, np.array([axis])) for axis in ((0.0, 0, 0), (0.0, 0, 1)))
    assert rotation_from(whole.rotation_vector_rad) @ pose[:, :3, :3] == pytest.approx(goal[:, :3, :3], abs=1e-6)
    assert (of_round.rotation @ pose[:, :3, :3])[..., 2] == pytest.approx(goal[:, :3, 2], abs=1e-5)
    assert max(whole.tilt_rad, of_round.angle_rad) <= whole.angle_rad + 1e-6


@seeded
@given(st.builds(Packet, words, words, words, slots, words, slots, counts), st.integers(1, 196))
def test_a_packet_comes_back_whole_or_not_at_all(packet, cut):
    assert Packet.unpack(packet.pack()) == packet
    assert Packet.unpack(packet.pack()[:-cut]) is None


@seeded
@given(slots)
def test_any_bytes_give_a_finite_pose_or_none(slot):
    pose = Pose.unpack(slot)
    assert (pose is None) == (not np.isfinite(np.frombuffer(slot, "<f4", 8)).all())


@seeded
@given(counts, st.integers(0, MOST_OVERTAKEN))
def test_a_late_packet_is_known_across_the_counts_wrap(count, lag):
    assert not Packet(count=(count - lag) % COUNT_RANGE).is_newer_than(count)
    assert Packet(count=(count + lag + 1) % COUNT_RANGE).is_newer_than(count)


@seeded
@given(vectors(3, -1.5, 1.5))
def test_angles_come_back_from_their_rotation(angles_rad):
    assert angles_of(rotation_of(tuple(angles_rad))) == pytest.approx(tuple(angles_rad), abs=1e-9)
