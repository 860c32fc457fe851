"""Cells, the operator console, and trials as runs."""
