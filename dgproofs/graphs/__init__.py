"""Graphs, their certified stable-set numbers and their Motzkin–Straus games."""
