"""Refute a branch with expectations at one well-chosen outcome (the probabilistic method).

The branch is expanded at a generic outcome. The arithmetic search may then assume that each martingale difference
Z·(Y − E(Y, t)) vanishes there. Its certificate needs only that one combination of them is <= 0. That combination has
mean 0, so such an outcome exists, and the pathwise part of the proof is replayed at it. This one procedure covers
linearity, monotonicity, the tower and pull-out rules, and Jensen's and Markov's inequalities.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from flint import fmpq

from dgproofs.algebra.polynomials import collect_atoms
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_premises
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.expectation.martingales import MartingaleProver, NotMeasurable
from dgproofs.search.expectation.measurability import MeasurabilityProver, collect_rules, make_same_history
from dgproofs.search.tableau.assumed_equations import (
    Differences,
    build_differences,
    collect_multipliers,
    find_certificate,
    list_cited_equations,
)
from dgproofs.search.tableau.branch import Branch, Derivation, iter_nested_steps
from dgproofs.search.tableau.direct_proofs import NotDerivable, assume_case, obtain_witness, substitute_in_step
from dgproofs.search.tableau.preprocessing import register_subterms
from dgproofs.search.tableau.side_conditions import prove_side_condition

MAX_ATTEMPTS = 4  # each after a certificate with a multiplier that is not measurable

Refute = Callable[[Branch], bool]  # runs the tableau prover


def list_means(branch: Branch) -> list[Term]:
    """Return the expectations on `branch` that are unconditional, or conditional at its generic outcome."""
    cells = () if branch.is_pathwise else (t.ORIGIN, branch.generic_outcome)
    return [term for term in branch.term_depths if term.op == "expectation" and term.args[1] in cells]


def choose_generic_outcome(branch: Branch, *, is_required: bool = False) -> None:
    """Give `branch` a generic outcome if it has random terms: the goal's, or else an arbitrary one."""
    is_random = is_required or list_means(branch) or any(f.data == t.OUTCOME for f in branch.foralls)
    if branch.generic_outcome is None and is_random:
        existential = t.make_quantifier("exists", t.OUTCOME, t.TRUE)
        refutation = s.Instance(t.negate_formula(existential), t.ORIGIN)
        branch.add_step(s.Have(existential, (refutation,)), skip_queue=True)
        branch.generic_outcome, _ = obtain_witness(branch, existential)


def register_mean_bodies(branch: Branch) -> None:
    """Register the body of each expectation at the generic outcome, so that it triggers instances."""
    outcome = branch.generic_outcome
    while outcome is not None and (
        means := [m for m in list_means(branch) if branch.mark_processed("body", m, outcome, branch.term_depths[m])]
    ):
        for mean in means:
            register_subterms(branch, t.instantiate_body(mean.args[2], outcome), branch.term_depths[mean])


def refute_at_chosen_outcome(branch: Branch, work_limit: float, refute: Refute, deadline: Deadline) -> None:
    """Close `branch` if a certificate with martingale differences is found. `work_limit` is that of the SOS search."""
    if branch.generic_outcome is None or not list_means(branch):
        return
    prover = _create_prover(branch, branch.generic_outcome, deadline)
    differences: Differences = {}
    for mean in list_means(branch):
        is_finer = prove_side_condition(branch, make_node("<=", prover.time, mean.args[0]), 0, deadline)
        if is_finer and (prover.cell is t.ORIGIN or mean.args[1] is prover.outcome):
            factors = _iter_measurable_atoms(branch, prover, mean) if mean.sort == t.VECTOR else iter([t.ONE])
            differences |= _build_differences(prover, mean, factors)
    for _ in range(MAX_ATTEMPTS):
        proof = find_certificate(branch, differences, work_limit, deadline)
        if not (multipliers := collect_multipliers(branch, proof, differences)):
            branch.add_steps(proof if differences.keys().isdisjoint(list_cited_equations(proof)) else ())
            return
        try:
            existential = prover.prove_existence(branch, multipliers)
        except NotMeasurable as error:
            was_unrestricted = (error.mean, t.ONE) in differences.values()
            differences = {equation: entry for equation, entry in differences.items() if entry[0] is not error.mean}
            if was_unrestricted:
                differences |= _build_differences(
                    prover, error.mean, _iter_measurable_atoms(branch, prover, error.mean)
                )
        else:
            _refute_at_witness(branch, prover, existential, proof, differences, refute)
            return


def _create_prover(branch: Branch, outcome: Term, deadline: Deadline) -> MartingaleProver:
    """Return the prover for the earliest time on which the goal conditions; by default, for unconditional means."""
    goal = t.make_term("and", [f for f in branch.literals if f in branch.goal_formulas])
    parts = t.list_subterms(goal, lambda part: part.op not in t.ALL_BINDERS)
    time, cell = t.ZERO, t.ORIGIN
    for mean in [part for part in parts if part.op == "expectation" and part.args[1] is outcome]:
        if cell is t.ORIGIN or prove_side_condition(branch, make_node("<=", mean.args[0], time), 0, deadline):
            time, cell = mean.args[:2]
    return MartingaleProver(collect_rules(branch), time, cell, outcome, deadline)


def _iter_measurable_atoms(branch: Branch, prover: MartingaleProver, mean: Term) -> Iterator[Term]:
    """Yield the atoms on `branch` that have the sort of `mean` and are measurable at its time."""
    ring, time, outcome = branch.ring, mean.args[0], prover.outcome
    polys = [normalize_comparison(ring, literal) for literal in branch.literals]
    polys += [ring.normalize_term(t.instantiate_body(other.args[2], outcome)) for other in list_means(branch)]
    atoms = {atom for poly in polys for atom in collect_atoms(ring, poly)}
    other_outcome = t.make_variable(t.Symbol("#other", t.OUTCOME))
    view = assume_case(branch, make_same_history(time, other_outcome, outcome))
    measurability = MeasurabilityProver(prover.rules, time, other_outcome, outcome, prover.deadline)
    for atom in sorted(atoms - ring.pairs.keys(), key=abs):
        if (atom < 0) == (mean.sort == t.VECTOR):
            with suppress(NotDerivable):
                term = ring.get_atom_term(atom)
                measurability.prove_equal(view, t.substitute_symbols(term, {outcome.data: other_outcome}), term)
                yield term


def _build_differences(prover: MartingaleProver, mean: Term, factors: Iterator[Term]) -> Differences:
    return build_differences(mean, t.instantiate_body(mean.args[2], prover.outcome), factors)


def _refute_at_witness(
    branch: Branch,
    prover: MartingaleProver,
    existential: Term,
    proof: s.Proof,
    differences: Differences,
    refute: Refute,
) -> None:
    """Close `branch` at the witness of `existential`: by replaying `proof` there, or else by a new search."""
    child, generic = branch.assume_formula(t.TRUE), prover.outcome
    witness, (_, inequality) = obtain_witness(child, existential)
    child.add_step(s.Fact("filtration", (t.ZERO, t.ZERO, witness, generic)), skip_queue=True)
    measurability = MeasurabilityProver(prover.rules, prover.time, witness, generic, prover.deadline)
    if len(proof) == 1 and isinstance(step := proof[0], s.Combine):
        parts = [part for part in step.parts if not (isinstance(part, s.Multiple) and part.premise in differences)]
        with suppress(NotDerivable):
            _replay_derivations(child, list_premises(s.Combine(tuple(parts), step.divisors)), measurability)
            parts, divisors = substitute_in_step((tuple(parts), step.divisors), {generic.data: witness})
            child.add_steps((s.Combine((*parts, s.Product((inequality,), fmpq(1))), divisors),))
    if not child.is_closed:
        formulas = [f for f in (*child.literals, *child.universals, *child.foralls) if generic.data not in f.symbols]
        for literal in [f for f in child.literals if f in child.goal_formulas and generic.data in f.symbols]:
            with suppress(NotDerivable):
                moved = t.substitute_symbols(literal, {generic.data: witness})
                formulas.append(measurability.transport_comparison(child, moved, literal))
        child.predicates = [f for f in child.predicates if generic.data not in f.symbols]
        view = child.restrict_to_formulas([*formulas, inequality])
        view.queue = [f for f in view.queue if generic.data not in f.symbols]
        view.goal_formulas.add(inequality)
        view.is_pathwise, view.outcomes = True, [witness]
        if not refute(view):
            return
        child.copy_refutation(view.extract_refutation())
    branch.copy_refutation(child.extract_refutation())


def _replay_derivations(branch: Branch, formulas: list[Term], measurability: MeasurabilityProver) -> None:
    """Derive `formulas`, known at the target of `measurability`, at its source. Assumptions must be measurable."""
    generic = measurability.target
    values: Mapping[t.Symbol, Term] = {generic.data: measurability.source}
    derivations: set[Derivation] = set()
    worklist = [part for formula in formulas for part in t.list_conjuncts(formula)]
    while worklist:
        formula = worklist.pop()
        if generic.data not in formula.symbols or formula is generic:
            continue
        derivation = branch.known[formula]
        if derivation is None or any(isinstance(step, s.Obtain) for step in iter_nested_steps((derivation.step,))):
            measurability.transport_comparison(branch, t.substitute_symbols(formula, values), formula)
        elif derivation not in derivations:
            derivations.add(derivation)
            worklist += derivation.dependencies
    for derivation in sorted(derivations, key=lambda derivation: derivation.sequence_number):
        dependencies = [t.substitute_symbols(formula, values) for formula in derivation.dependencies]
        branch.add_step(substitute_in_step(derivation.step, values), dependencies, skip_queue=True)
