"""Exact algebra outside the trusted kernel."""
