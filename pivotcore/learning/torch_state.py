"""The device, number type and threads to compute with, and the state of networks and optimisers as plain arrays."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pivotcore.tensor_files import Arrays


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fastest_type() -> torch.dtype:
    """bfloat16 halves the time of an update where the CPU has instructions for it, and is far slower where not."""
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native and best_device().type == "cpu" else torch.float32


@contextmanager
def one_thread() -> Iterator[None]:
    """For a step in someone else's program. Threads that share one frame spin for each other on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def module_arrays(module: torch.nn.Module) -> Arrays:
    return {name: value.cpu().numpy() for name, value in module.state_dict().items()}


def load_module(module: torch.nn.Module, arrays: Arrays) -> None:
    module.load_state_dict({name: torch.from_numpy(arrays[name]) for name in module.state_dict()})


def optimiser_arrays(optimiser: torch.optim.Optimizer, prefix: str) -> Arrays:
    return {
        f"{prefix}.{parameter}.{name}": value.cpu().numpy()
        for parameter, values in optimiser.state_dict()["state"].items()
        for name, value in values.items()
    }


def load_optimiser(optimiser: torch.optim.Optimizer, arrays: Arrays, prefix: str) -> None:
    state: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, value in arrays.items():
        if key.startswith(f"{prefix}."):
            _, parameter, name = key.split(".")
            state[int(parameter)][name] = torch.from_numpy(value)
    optimiser.load_state_dict({"state": state, "param_groups": optimiser.state_dict()["param_groups"]})
