"""From camera masks to what a student sees."""
