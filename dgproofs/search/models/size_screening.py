"""Order the values of the structural naturals by whether the scalar hypotheses are satisfiable at them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.expression_graph import UnsupportedConfiguration
from dgproofs.search.models.greedy_assignment import find_greedy_witness
from dgproofs.search.models.grounding import ModelConfiguration
from dgproofs.search.models.hints import WitnessHint
from dgproofs.search.models.multistart import run_attempt
from dgproofs.search.models.problem import WitnessQuery, build_problem
from dgproofs.search.models.size_enumeration import Sizes, enumerate_sizes, is_arithmetic
from dgproofs.search.models.witness_serialization import SerializedWitness

_SCREENING_ATTEMPTS = 8
_SCREENING_COST = 30  # one failed screening, in candidates that constant folding excludes
_MAX_REJECTION_COST = 300  # after this cost, the naturals are solved for as well as enumerated


def _restrict_to_scalars(statement: Statement) -> Statement:
    """Return `statement` with only its plain reals and naturals, and their quantifier-free hypotheses."""
    scalars = {name: s for name, s in statement.symbols.items() if s.sort in t.SCALARS and not s.signature}
    conjuncts = [part for hypothesis in statement.hypotheses for part in t.list_conjuncts(hypothesis)]
    hypotheses = tuple(part for part in conjuncts if part.symbols <= set(scalars.values()) and is_arithmetic(part))
    return replace(statement, symbols=scalars, definitions={}, hypotheses=hypotheses, recursion=range(0))


def find_normalized_parameters(statement: Statement, sizes: Sizes, deadline: Deadline) -> SerializedWitness | None:
    """Return values for the reals and naturals at `sizes`, each 1 where the scalar hypotheses allow it."""
    query = WitnessQuery(_restrict_to_scalars(statement), None, (), WitnessHint())
    with suppress(UnsupportedConfiguration):
        problem = build_problem(query, ModelConfiguration(sizes), deadline)
        return find_greedy_witness(problem, deadline) or run_attempt(problem, 0, deadline)
    return None


def iter_screened_sizes(query: WitnessQuery, deadline: Deadline | float) -> Iterator[Sizes]:
    """Yield values for the structural naturals; those with no scalar model, such as T = 1 if T ≥ 4·L/mu, come last."""
    deadline = deadline if isinstance(deadline, Deadline) else Deadline(deadline)
    scalar_statement = _restrict_to_scalars(query.statement)
    scalar_hypotheses = scalar_statement.hypotheses

    @cache
    def has_scalar_model(sizes: Sizes) -> bool:
        with suppress(UnsupportedConfiguration):
            problem = build_problem(
                WitnessQuery(scalar_statement, None, (), WitnessHint()), ModelConfiguration(sizes), deadline
            )
            return any(run_attempt(problem, seed, deadline) for seed in range(_SCREENING_ATTEMPTS))
        return False

    deferred_sizes, rejection_cost = [], 0
    solved_sizes: Iterator[Sizes] = iter(())
    for position, (sizes, is_excluded) in enumerate(enumerate_sizes(query, deadline)):
        if position == 0:
            solved_sizes = _solve_sizes(scalar_statement, sizes, deadline)
        if rejection_cost >= _MAX_REJECTION_COST:
            yield from solved_sizes
        if is_excluded:
            rejection_cost += 1
            continue
        fixed = {symbol for symbol, _ in sizes}
        coupled_symbols = {symbol for part in scalar_hypotheses if not part.symbols <= fixed for symbol in part.symbols}
        coupled_sizes = tuple((symbol, value) for symbol, value in sizes if symbol in coupled_symbols)
        if not coupled_sizes or has_scalar_model(coupled_sizes):
            yield sizes
        else:
            rejection_cost += _SCREENING_COST
            deferred_sizes.append(sizes)
    if rejection_cost:
        yield from solved_sizes
    yield from deferred_sizes


def _solve_sizes(scalar_statement: Statement, defaults: Sizes, deadline: Deadline) -> Iterator[Sizes]:
    """Yield sizes from models of `scalar_statement` in which the naturals are integer unknowns, smallest first."""

    def is_size_free(formula: t.Term) -> bool:
        return not any(
            part.op in t.BINDERS or (part.op == "**" and part.args[1].symbols) for part in t.list_subterms(formula)
        )

    hypotheses = tuple(filter(is_size_free, scalar_statement.hypotheses))
    constrained: set[Symbol] = {symbol for hypothesis in hypotheses for symbol in hypothesis.symbols}
    query = WitnessQuery(replace(scalar_statement, hypotheses=hypotheses), None, (), WitnessHint())
    solutions: list[Sizes] = []
    with suppress(UnsupportedConfiguration):
        problem = build_problem(query, ModelConfiguration(()), deadline)
        witnesses = [run_attempt(problem, seed, deadline) for seed in range(_SCREENING_ATTEMPTS)]
        for witness in filter(None, [find_greedy_witness(problem, deadline), *witnesses]):
            values = witness["values"]
            solutions.append(tuple((s, int(values[s.name]) if s in constrained else size) for s, size in defaults))
    yield from sorted(dict.fromkeys(solutions), key=lambda sizes: sum(size for _, size in sizes))
