"""Strategies for explicit series and constants. Those for sums write hints, which are then proved."""
