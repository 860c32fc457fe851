"""The control loop that every controller and plant shares, and the judge of its episodes."""
