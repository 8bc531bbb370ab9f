"""The untrusted search for stable-set certificates."""
