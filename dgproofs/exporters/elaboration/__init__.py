"""Elaborate certificates into the proof terms of `ir`, independently of the target proof assistant."""
