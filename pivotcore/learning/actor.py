"""A trained actor of any skill. It runs on numpy alone."""

import numpy as np

from pivotcore.tensor_files import Arrays
from pivotcore.trials.interfaces import Floats

POLICY_FILE = "policy.safetensors"


def actor_mode(weights: Arrays, features: Floats, actions: int) -> Floats:
    """Its likeliest action. `weights.N` is (inputs, outputs), and the last layer gives the means first."""
    values, layers = features.astype(np.float32), len(weights) // 2
    for layer in range(layers):
        values = values @ weights[f"weights.{layer}"] + weights[f"biases.{layer}"]
        if layer < layers - 1:
            np.maximum(values, 0, out=values)
    return np.asarray(np.tanh(values[:, :actions]), dtype=float)
