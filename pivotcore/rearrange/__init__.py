"""The `rearrange` skill of the DyWA paper: its objects, plant, teacher, and what its student senses."""
