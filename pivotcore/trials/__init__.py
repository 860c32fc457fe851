"""The control loop and the judge of its episodes; and on a cell, safety, calibration and recording."""
