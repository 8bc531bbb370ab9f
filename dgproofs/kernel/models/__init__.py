"""Exact evaluation of terms, and the witness checker."""
