"""Print each command's result in a terminal."""
