"""Positivstellensatz refutations by sums of squares, over reals and inner products in any dimension."""

from dgproofs.search.sos.strategy import is_numerically_feasible, refute_system

__all__ = ["is_numerically_feasible", "refute_system"]
