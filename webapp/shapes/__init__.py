"""Sets of scanned objects for the `rearrange` skill."""
