"""The learners that `play` selects by name."""
