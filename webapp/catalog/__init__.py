"""The tasks and objects that users have described."""
