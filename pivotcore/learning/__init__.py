"""Rewards, SAC and the student estimator."""
