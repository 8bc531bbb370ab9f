"""Inference rules. A proof starts from known formulas, and each step adds one, until it derives false."""

from dataclasses import dataclass
from typing import Any

from flint import fmpq, fmpq_mat

from dgproofs.kernel.terms import Symbol, Term, get_bound_sort


@dataclass(frozen=True)
class Fact:
    """An instance of an axiom schema or of a core schema."""

    name: str
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Lemma:
    """An earlier lemma, with a term for each of its symbols: a hypothesis fails, or its goal holds."""

    id: str
    values: tuple[tuple[str, Term], ...]


@dataclass(frozen=True)
class Instance:
    """Universal instantiation. From all(p(t) for t in range(a, b)): `index` is outside the range, or p(index).

    From a `forall` over a sort: p(index).
    """

    premise: Term
    index: Term


@dataclass(frozen=True)
class Obtain:
    """Existential elimination with induction. From any(p(t) for t in range(a, b)): `name` is the least such t.

    From an `exists` over a sort: `name` is any such value.
    """

    premise: Term
    name: str

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.name, str(get_bound_sort(self.premise)))


@dataclass(frozen=True)
class Define:
    """A new sequence by primitive recursion. `base` and `step` are bodies that bind the signature of `symbol`."""

    symbol: Symbol
    base: Term
    step: Term


@dataclass(frozen=True)
class Rewrite:
    """From x == e, for a variable x, and p(x): p(e)."""

    equation: Term
    premise: Term


@dataclass(frozen=True)
class Have:
    """Cut: `formula`, given a `proof` that refutes its negation."""

    formula: Term
    proof: "Proof"


@dataclass(frozen=True)
class Cases:
    """From a disjunction, or a != b as a < b or a > b: the cases that are not refuted (those with None)."""

    premise: Term
    proofs: tuple["Proof | None", ...]


@dataclass(frozen=True)
class Clash:
    """From a formula and its negation: false."""

    premise: Term


@dataclass(frozen=True)
class Product:
    """weight · square² · the product of the inequalities in `premises`."""

    premises: tuple[Term, ...]
    weight: fmpq
    square: Term | None = None


@dataclass(frozen=True)
class Gram:
    """Σ matrix[i, j] · basis[i] · basis[j], for a PSD matrix, times the product of the inequalities in `premises`."""

    premises: tuple[Term, ...]
    basis: tuple[Term, ...]
    matrix: fmpq_mat
    psd: Any


@dataclass(frozen=True)
class Multiple:
    """(left − right) · multiplier, for the equation `premise`; for vectors, the inner product."""

    premise: Term
    multiplier: Term


Part = Product | Gram | Multiple


@dataclass(frozen=True)
class Combine:
    """False, from parts that are non-negative, one of them positive, and sum to zero.

    The sum is compared with zero after it is cleared of `divisors`, in order; each is known to be != 0.
    """

    parts: tuple[Part, ...]
    divisors: tuple[Term, ...] = ()


Step = Fact | Lemma | Instance | Obtain | Define | Rewrite | Have | Cases | Clash | Combine
Proof = tuple[Step, ...]
