"""The command line, which joins pivotcore, the web app and the workers."""
