"""Reasoning about conditional expectations, by reduction to pathwise reasoning at one outcome."""
