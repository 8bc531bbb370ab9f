"""The inference rules and their checker."""
