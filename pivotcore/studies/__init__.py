"""Studies: named sweeps with a report. Imports stay light, as the web app reads them too."""
