"""Elaborate a witness into a proof that a statement is false."""
