"""One module for each cause. A rule is a pure function of a story, and knows of no other rule."""
