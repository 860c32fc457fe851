"""Typed tasks, run configs and stored formats. Light imports only: the web process loads this package."""
