"""Launching: from a form or a request to queued runs, pipelines and sweeps."""
