"""Evaluate and minimise each kind of game's losses in floats."""
