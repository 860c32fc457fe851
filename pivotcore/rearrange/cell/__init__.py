"""The `rearrange` skill on a cell: real or simulated, in real time."""

import pivotcore.simulation  # noqa: F401  It chooses how MuJoCo renders, before MuJoCo is imported
