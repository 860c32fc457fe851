"""How sure a measured share is."""

import math

Z_95 = 1.959964


def wilson_interval(successes: int, count: int) -> tuple[float, float]:
    """The 95% score interval of Wilson (1927), which stays honest at 0 and at `count`."""
    centre = (successes + Z_95**2 / 2) / (count + Z_95**2)
    half_width = Z_95 * math.sqrt(successes * (count - successes) / count + Z_95**2 / 4) / (count + Z_95**2)
    return max(0.0, centre - half_width), min(1.0, centre + half_width)
