"""Parse claim tables into statements, generate their obligations, and print terms."""
