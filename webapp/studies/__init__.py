"""Starting studies, and showing their reports."""
