"""Load instances and weight sequences from users' files."""
