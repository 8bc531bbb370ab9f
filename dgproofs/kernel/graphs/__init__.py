"""Checkers of stable-set certificates and of Motzkin–Straus games."""
