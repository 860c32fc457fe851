from types import SimpleNamespace

import numpy as np
import torch

from pivotcore.bundle import Bundle
from pivotcore.specs.task import Task


def test_a_bundle_acts_on_one_thread_and_leaves_the_programs_own_as_they_were():
    def act(observation):
        return SimpleNamespace(offset_m=np.full((1, 2), torch.get_num_threads()), stop=[False])

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        threads, _ = Bundle(Task(name="Any"), SimpleNamespace(act=act), None).act((0, 0), (0, 0))
        assert (threads[0], torch.get_num_threads()) == (1, 3)
    finally:
        torch.set_num_threads(before)
