"""Runs and pipelines: launching them, their status, and their pages."""
