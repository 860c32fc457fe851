"""The kinds of run of the `rearrange` skill."""
