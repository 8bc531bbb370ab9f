"""The interface of the portfolio's strategies. A strategy returns a result, or declines with a reason."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import inf
from typing import Any, Generic, TypeVar

from dgproofs.kernel.proofs.rules import Proof
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.workers.messages import SearchOutcome

Result = TypeVar("Result")


@dataclass(frozen=True)
class Goal:
    """Prove the formula `term` from the first `hypothesis_count` hypotheses (all, if None); or bound the term."""

    term: Term
    hypothesis_count: int | None = None
    description: str = "the goal"
    text: str = ""  # the source text of `term`, whose quantified variables hints may name


@dataclass(frozen=True)
class GoalProof:
    """A refutation of the hypotheses and the negated goal."""

    proof: Proof
    uses_goal: bool = True  # if false, the hypotheses alone are contradictory
    hints: tuple[Any, ...] = ()  # the hints that the strategy found, as the entries of a claim's `proof`


@dataclass(frozen=True)
class Strategy(Generic[Result]):
    """`run` raises NotApplicable or ProofSearchFailed with its reason, or SearchTimeout, if it has no result."""

    name: str
    run: Callable[[SearchContext, Goal, Deadline], Result]
    time_fraction: float = 1.0  # of the time that remains when it starts
    max_seconds: float = inf


ProofStrategy = Strategy[GoalProof]
BoundStrategy = Strategy[Iterator[SearchOutcome]]  # yields successively tighter brackets


def run_strategies(
    strategies: Iterable[Strategy[Result]], context: SearchContext, goal: Goal, deadline: Deadline
) -> Result:
    """Return the result of the first of `strategies` that has one.

    Otherwise raise the failure of the last applicable strategy, with the reason of each in its `attempts`.
    """
    failure = ProofSearchFailed(f"no strategy applies to {goal.description}")
    attempts: list[tuple[str, ProofSearchFailed]] = []
    for strategy in strategies:
        try:
            return strategy.run(context, goal, deadline.take_fraction(strategy.time_fraction, strategy.max_seconds))
        except NotApplicable as error:
            attempts.append((strategy.name, error))
        except ProofSearchFailed as error:
            attempts.append((strategy.name, failure := error))
        except SearchTimeout:
            failure = ProofSearchFailed(f"timed out on {goal.description}", is_timeout=True)
            attempts.append((strategy.name, failure))
    failure.attempts = tuple(attempts)
    raise failure
