"""A file for each check. Its name is the check's id, and its docstring is the page that `explain` prints."""
