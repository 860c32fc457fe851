"""Bad input for every page, operation, socket and reader of files."""
