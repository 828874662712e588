"""Where facts come from: a live cluster, or files."""
