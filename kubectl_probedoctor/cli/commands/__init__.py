"""A function for each command. Its docstring is its help, and it imports what it needs only when it runs."""
