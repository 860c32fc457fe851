"""The tasks that users have described."""
