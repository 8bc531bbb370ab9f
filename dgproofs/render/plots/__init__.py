"""Draw and save plots."""
