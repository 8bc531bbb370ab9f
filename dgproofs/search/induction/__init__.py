"""Generation of induction invariants."""
