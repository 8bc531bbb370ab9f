"""Describe checked claims and findings as a document model, printed as text, LaTeX or HTML."""
