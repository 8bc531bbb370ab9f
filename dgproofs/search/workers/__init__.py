"""Subprocesses that run searches under a timeout."""
