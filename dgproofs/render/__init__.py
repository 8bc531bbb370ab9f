"""Results as terminal text, HTML, LaTeX and Coq."""
