"""The gap between simulation and robot: recorded trials beside simulated episodes, and a simulator fitted to them."""
