"""From a camera's frames to masks and tags, and from masks to what a student sees."""
