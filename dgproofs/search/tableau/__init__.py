"""A ground tableau prover with E-matching and arithmetic at its leaves."""
