"""Re-derive claims from their source text, without the kernel's parser. A cross-check never gives a verdict."""
