"""Strategies that construct an intermediate statement, such as an invariant or a bound, and then prove it."""
