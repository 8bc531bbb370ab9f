"""Floating-point algorithms and time limits for the searches. Nothing here is trusted."""
