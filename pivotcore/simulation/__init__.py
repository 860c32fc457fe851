"""The simulated plants and cameras."""
