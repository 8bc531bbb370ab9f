"""The adversaries that `play` selects by name."""
