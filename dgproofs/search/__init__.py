"""Untrusted search for proofs and witnesses, which it serializes as certificates."""
