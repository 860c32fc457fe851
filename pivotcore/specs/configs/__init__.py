"""One config model per kind of run."""
