"""Prove an inequality for every horizon: screen candidate potentials numerically, then write the induction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.synthesis.auxiliary_invariants import add_membership_invariants
from dgproofs.search.synthesis.definedness import add_defined_signs
from dgproofs.search.synthesis.horizon import HorizonProblem, simplify_indices
from dgproofs.search.synthesis.induction_schema import (
    INDEX,
    add_offset,
    build_invariant,
    evaluate_at,
    prove_by_induction,
)
from dgproofs.search.synthesis.inequalities import is_plausible, prove_inequality
from dgproofs.search.synthesis.potentials import Excess, iter_excesses, iter_simple_potentials
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.subterms import build_sum, is_accumulation, is_sequence_term
from dgproofs.search.synthesis.templates import iter_template_potentials
from dgproofs.search.synthesis.unfolding import instantiate_universal

EXTRA_BASE_ROUNDS = 2  # by which the base case may be later than the least horizon
# Given the problem, one generalization of its goal and the state terms, a generator yields potentials in INDEX.
PotentialGenerator = Callable[[HorizonProblem, Excess, list[Term]], Iterator[Term]]
GENERATORS: tuple[PotentialGenerator, ...] = (iter_simple_potentials, iter_template_potentials)


@dataclass(frozen=True)
class _Failure:
    progress: int  # 0: the step is implausible; 1: the base case or the conclusion is; 2: no exact proof was found
    message: str
    formula: Term


@dataclass(frozen=True)
class PotentialSearch:
    """Tries the potentials of `generators` in order. `format_term` prints the invariant of a failure."""

    generators: Sequence[PotentialGenerator]
    format_term: Callable[[Term], str]

    def prove_formula(self, scope: Scope, goal: Term, outer: frozenset[Symbol] = frozenset()) -> list[Term]:
        """Close `scope`, where `goal` is known to be false, and return the invariants; or raise ProofSearchFailed.

        `outer` has the naturals that end the ranges of the quantifiers around `goal`.
        """
        if goal.op == "and" and goal.args:
            invariants = [invariant for part in goal.args for invariant in self._prove_conjunct(scope, part, outer)]
            scope.add_step(s.Clash(goal))
            return invariants
        if goal.op == "all" and (outer or any(x.sort == t.INT for x in goal.args[1].symbols)):
            step = s.Obtain(t.negate_formula(goal), scope.branch.generate_fresh_name("k"))
            scope.add_step(step)
            k = t.make_variable(Symbol(step.name, t.INT))
            scope.register_formula(t.make_term("and", t.build_range_conditions(k, *goal.args[:2])))
            self.prove_formula(scope, t.instantiate_body(goal.args[2], k), outer | goal.args[1].symbols)
            return []  # they mention k, which no hint can name
        if goal.op not in ("<", "<=", ">", ">=") or not (horizons := list_horizons(goal)):
            raise NotApplicable("the goal is no inequality with a horizon")
        failures: list[_Failure] = []
        add_defined_signs(scope, goal.symbols.union(*[u.symbols for u in scope.universals]))
        for horizon in horizons:
            problem = HorizonProblem(scope, goal, horizon, outer | {horizon.data})
            if _search_potentials(problem, self.generators, failures):
                return problem.invariants
        best = max(failures, key=lambda failure: failure.progress)
        named = evaluate_at(best.formula, t.make_variable(Symbol(scope.branch.generate_fresh_name("n"), t.INT)))
        raise ProofSearchFailed(f"{best.message} for the candidate `{self.format_term(named)}`")

    def _prove_conjunct(self, scope: Scope, conjunct: Term, outer: frozenset[Symbol]) -> list[Term]:
        invariants: list[Term] = []
        scope.prove_by_refutation(conjunct, lambda child: invariants.extend(self.prove_formula(child, conjunct, outer)))
        return invariants


def list_horizons(goal: Term) -> list[Term]:
    """Return the integer variables that end a range or are an index in `goal`, the outermost first."""
    parts = t.list_subterms(goal)
    indices = [x.args[1] for x in parts if is_accumulation(x) or x.op in ("maxof", "minof")]
    indices += [x.args[0] for x in parts if is_sequence_term(x)]
    symbols = [x for index in indices for x in sorted(index.symbols) if x.sort == t.INT and not x.signature]
    return [t.make_variable(symbol) for symbol in dict.fromkeys(symbols)][:2]


def _search_potentials(
    problem: HorizonProblem, generators: Sequence[PotentialGenerator], failures: list[_Failure]
) -> bool:
    late_round = problem.least_horizon + EXTRA_BASE_ROUNDS + 1
    generalizations: list[tuple[Excess, list[Term]]] = []
    for excess in iter_excesses(problem):
        terms = problem.collect_step_instances(problem.assume_round(late_round), [excess.build_term()], INDEX)
        generalizations.append((excess, problem.list_state_terms(terms)))
    add_membership_invariants(problem, generalizations[0][1])
    tried = set()
    for generate_potentials in generators:
        for excess, state in generalizations:
            for potential in generate_potentials(problem, excess, state):
                formula = build_inequality(problem, potential)
                if (key := problem.ring.get_canonical_id(potential)) in tried:
                    continue
                tried.add(key)
                if (failure := _try_invariant(problem, formula, late_round)) is None:
                    return True
                failures.append(failure)
    return False


def build_inequality(problem: HorizonProblem, potential: Term) -> Term:
    """Return `potential` ≤ 0, with its subtracted terms on the right; strict if the goal is."""
    addends, pending = [], [simplify_indices(problem.ring, potential)]
    while pending:
        term = pending.pop()
        pending += reversed(term.args) if term.op == "+" else ()
        addends += [] if term.op == "+" else [term]
    left, right = [x for x in addends if x.op != "-"], [x.args[0] for x in addends if x.op == "-"]
    return make_node("<" if problem.goal.op in ("<", ">") else "<=", build_sum(left), build_sum(right))


def _try_invariant(problem: HorizonProblem, formula: Term, late_round: int) -> _Failure | None:
    if not _is_step_plausible(problem, formula, late_round):
        return _Failure(0, "the step fails", formula)
    final = problem.assume_horizon(late_round).scope
    final.register_formula(last := evaluate_at(formula, problem.horizon))
    problem.collect_final_instances(final, [problem.goal, last])
    if not is_plausible(final, problem.goal):
        return _Failure(1, "the step holds numerically, but the goal does not follow", formula)
    failure = _Failure(1, "the step holds numerically, but the base case fails", formula)
    for first in range(late_round):
        base, target = problem.assume_horizon(first).scope, evaluate_at(formula, t.make_number(first))
        problem.collect_base_instances(base, [target], first)
        if is_plausible(base, target) and (first + 1 == late_round or _is_step_plausible(problem, formula, first + 1)):
            if _prove_from_invariant(problem, formula, first):
                return None
            if failure.progress == 2:
                break
            failure = _Failure(2, "the induction holds numerically, but no exact proof was found", formula)
    return failure


def _is_step_plausible(problem: HorizonProblem, formula: Term, least_index: int) -> bool:
    scope = problem.assume_round(least_index)
    problem.collect_step_instances(scope, [formula], INDEX)
    scope.register_formula(evaluate_at(formula, add_offset(problem.ring, INDEX, -1)))
    return is_plausible(scope, formula)


def _prove_from_invariant(problem: HorizonProblem, formula: Term, first: int) -> bool:
    """Close the problem's scope by an induction from `first`, with a separate case for each shorter horizon."""
    horizon, goal = problem.horizon, problem.goal
    invariant = build_invariant(problem.ring, formula, t.make_number(first), horizon)

    def prove_base(scope: Scope, target: Term) -> bool:
        problem.collect_base_instances(scope, [target], first)
        return prove_inequality(scope, target)

    def prove_step(scope: Scope, target: Term, n: Term) -> bool:
        problem.collect_step_instances(scope, [formula], n)
        return prove_inequality(scope, target)

    if not prove_by_induction(problem.scope, invariant, prove_base, prove_step):
        return False
    scope = problem.scope.assume_formula(t.TRUE)
    for value in range(problem.least_horizon, first):
        if not _exclude_horizon(replace(problem, scope=scope), value):
            return False
    if (last := instantiate_universal(scope, invariant, horizon)) is None:
        return False
    scope.register_formula(last)
    problem.collect_final_instances(scope, [goal, last])
    if not prove_inequality(scope, goal):
        return False
    scope.add_step(s.Clash(goal))
    problem.scope.branch.copy_refutation(scope.branch.extract_refutation())
    problem.invariants.append(invariant)
    return True


def _exclude_horizon(problem: HorizonProblem, value: int) -> bool:
    """Register that the horizon exceeds `value`, by proving the goal directly where it equals `value`."""
    number = t.make_number(value)
    equation, bound = make_node("==", problem.horizon, number), make_node(">", problem.horizon, number)

    def close_case(case: Scope) -> None:
        case.register_formula(t.negate_formula(bound))
        if not case.prove_condition(equation):
            return
        for formula in [f for f in (*case.comparisons, *case.universals) if problem.horizon.data in f.symbols]:
            case.register_formula(case.add_step(s.Rewrite(equation, formula)))
        case.register_formula(equation)
        goal = t.negate_formula(case.add_step(s.Rewrite(equation, t.negate_formula(problem.goal))))
        problem.collect_base_instances(case, [goal], value)
        if prove_inequality(case, goal):
            case.add_step(s.Clash(goal))

    if is_proved := problem.scope.prove_by_refutation(bound, close_case):
        problem.scope.register_formula(bound)
    return is_proved
