"""File input and output that all commands share."""
