"""One function per kind of run."""
