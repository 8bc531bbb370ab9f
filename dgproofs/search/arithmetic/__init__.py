"""Refutation of polynomial systems by linear programming and ideal membership."""
