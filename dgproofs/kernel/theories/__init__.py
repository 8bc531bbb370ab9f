"""The theories of the claim language, as records. `registry` collects them."""
