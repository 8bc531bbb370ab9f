"""Typeset terms: one layout tree, printed as text, LaTeX or MathML."""
