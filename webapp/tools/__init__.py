"""Runs that start from a finished policy or a series of trials: the envelope, the gap and the fit."""
