"""Robots and cameras: their protocols, drivers and emulators."""
