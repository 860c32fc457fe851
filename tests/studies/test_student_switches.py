import numpy as np
import pytest
import torch

from pivotcore.learning.estimator import SIGNAL_COUNT, Estimator
from pivotcore.learning.history import RunningHistory, recorded_history
from pivotcore.learning.student import signals_of
from pivotcore.specs.configs.student import StudentConfig

STEPS = 40


def inputs(mask_seed=0, force_seed=0):
    fingertip_m, before_m, offset_m = np.random.default_rng(9).normal(size=(3, STEPS, 2))
    force_n = np.random.default_rng(force_seed).normal(size=(STEPS, 2))
    masks = np.random.default_rng(mask_seed).integers(256, size=(STEPS, 32, 32), dtype=np.uint8)
    signals = signals_of(fingertip_m, before_m, force_n, offset_m, np.ones((STEPS, 3)))
    return torch.from_numpy(masks), torch.from_numpy(signals)


def estimator_with(**config):
    torch.manual_seed(0)
    return Estimator(StudentConfig(**config))


def whole(estimator, masks, signals):
    return estimator(masks, signals, recorded_history(torch.arange(len(masks))))


@pytest.mark.parametrize(("vision", "force"), [(True, True), (False, True), (True, False)])
def test_an_estimator_heeds_exactly_the_senses_that_it_has(vision, force):
    estimator = estimator_with(vision=vision, force=force)
    usual = whole(estimator, *inputs())
    assert torch.equal(usual, whole(estimator, *inputs(mask_seed=1))) != vision
    assert torch.equal(usual, whole(estimator, *inputs(force_seed=1))) != force


def test_a_zero_filled_history_is_that_of_an_episode_preceded_by_zeros():
    (masks, signals), estimator = inputs(), estimator_with(history_start="zeros")
    preceded = torch.cat([masks * 0, masks]), torch.cat([torch.zeros(STEPS, SIGNAL_COUNT), signals])
    expected, history = whole(estimator_with(), *preceded)[STEPS:], RunningHistory()
    stepped = torch.cat([estimator(masks[[step]], signals[[step]], history) for step in range(STEPS)])
    assert torch.allclose(whole(estimator, masks, signals), expected, atol=1e-5)
    assert torch.allclose(stepped, expected, atol=1e-5)
