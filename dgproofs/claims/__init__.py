"""Claims, findings, their stored certificates and their results."""
