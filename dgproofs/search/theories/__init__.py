"""Selection of axiom instances and derived lemmas, one module per theory."""
