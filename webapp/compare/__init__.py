"""Finding runs and comparing them: tables, overlaid curves and verdicts."""
