"""Performance estimation (PEP): worst cases of claims that are linear in inner products and function values."""

from dgproofs.search.pep.counterexamples import find_interpolation_witness
from dgproofs.search.pep.strategy import Bracket, bracket_supremum, prove_by_gram_relaxation
from dgproofs.search.pep.unrolling import prove_constant_comparison

__all__ = [
    "Bracket",
    "bracket_supremum",
    "find_interpolation_witness",
    "prove_by_gram_relaxation",
    "prove_constant_comparison",
]
