"""Runs, pipelines and sweeps: their status, curves, files and pages."""
