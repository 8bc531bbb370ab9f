"""Combinators that construct a proof directly, without a tableau search. They raise NotDerivable on failure."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import pairwise
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_alternatives
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search import handelman
from dgproofs.search.tableau.branch import Branch, Refutation
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau.side_conditions import get_literal_complexity, refute_case

Derive = Callable[[Branch], object]  # adds steps to a branch


class NotDerivable(Exception):
    """A direct proof cannot be completed."""


def assume_case(branch: Branch, case: Term) -> Branch:
    """Return a child that assumes `case`. Its literals are only the bounds on integers, and those of `case`."""
    child = branch.assume_formula(case)
    child.literals = [f for f in branch.literals if not branch.is_rewriting or get_literal_complexity(f) == 0]
    child.squares, child.is_rewriting = [], False
    add_literals(child, t.list_conjuncts(case))
    return child


def add_literals(branch: Branch, formulas: Iterable[Term]) -> None:
    """Make the comparisons among the known `formulas` available to the side-condition prover."""
    comparisons = [f for f in formulas if f.op in t.NEGATED_RELATIONS and f not in branch.literals]
    branch.literals += [f for f in comparisons if get_literal_complexity(f) > 0]
    branch.queue[:] = [f for f in comparisons if get_literal_complexity(f) == 0]
    branch.formula_depths.update(dict.fromkeys(branch.queue, 0))
    process_formula_queue(branch)


def refute_by_derivation(branch: Branch, case: Term, derive: Derive) -> Refutation:
    """Return the refutation of `case` that `derive` constructs, by closing the child or deriving the negation."""
    child = assume_case(branch, case)
    if not child.is_closed:
        derive(child)
    if not child.is_closed:
        if not child.knows_formula(t.negate_formula(case)):
            raise NotDerivable
        child.add_step(s.Clash(case))
    return child.extract_refutation()


def prove_lemma(branch: Branch, formula: Term, derive: Derive) -> Term:
    """Add and return `formula`, whose negation `derive` refutes."""
    if not branch.knows_formula(formula):
        refutation = refute_by_derivation(branch, t.negate_formula(formula), derive)
        branch.add_step(s.Have(formula, refutation.proof), refutation.dependencies, skip_queue=True)
    return formula


def obtain_witness(branch: Branch, existential: Term) -> tuple[Term, list[Term]]:
    """Eliminate the known `existential`. Return its witness and the conjuncts that hold of it."""
    name = branch.generate_fresh_name("w" if existential.data == t.OUTCOME else "k")
    conjuncts = t.list_conjuncts(branch.add_step(s.Obtain(existential, name), skip_queue=True))
    witness = branch.witnesses[-1]
    if not branch.is_rewriting:
        add_literals(branch, [f for f in conjuncts if f.op in t.NEGATED_RELATIONS and get_literal_complexity(f) == 0])
    return witness, conjuncts


def discharge_guards(branch: Branch, clause: Term, deadline: Deadline) -> Term:
    """Derive and return the last alternative of the known `clause`, by refuting the others as side conditions."""
    refutations = {}
    for case in clause.args[:-1]:
        if (refutation := refute_case(branch, case, 0, deadline)) is None:
            raise NotDerivable
        refutations[case] = refutation
    return branch.resolve_clause(clause, refutations)


def instantiate_universal(branch: Branch, universal: Term, value: Term, deadline: Deadline) -> Term:
    """Derive and return the body of the known `universal` at `value`, which must be in its range."""
    instance = branch.add_step(s.Instance(universal, value), skip_queue=True)
    return discharge_guards(branch, instance, deadline) if universal.op == "all" else instance


def close_by_cases(branch: Branch, clause: Term, derive: Callable[[Branch, Term], object], deadline: Deadline) -> None:
    """Close `branch` by running `derive` on each feasible alternative of the known `clause`, which it must close."""

    def close_case(child: Branch, case: Term, should_split: bool) -> None:
        disequalities = [f for f in t.list_conjuncts(case) if f.op == "!=" and get_literal_complexity(f) == 0]
        if step := handelman.refute_linearly(child.ring, child.literals, deadline):
            child.add_steps((step,))
        elif should_split and disequalities:
            close_by_cases(child, disequalities[0], lambda inner, _: derive(inner, case), deadline)
        else:
            derive(child, case)

    refutations = {
        case: refute_by_derivation(branch, case, lambda child, case=case: close_case(child, case, clause.op == "or"))  # type: ignore[misc]
        for case in list_alternatives(clause)
    }
    branch.resolve_clause(clause, refutations)


def close_linearly(branch: Branch, literals: Sequence[Term], deadline: Deadline) -> None:
    """Close `branch` by a linear combination of the known `literals`."""
    if (step := handelman.refute_linearly(branch.ring, literals, deadline)) is None:
        raise NotDerivable
    branch.add_steps((step,))


def prove_equation(branch: Branch, left: Term, right: Term, summands: Sequence[tuple[Term, Term]] = ()) -> Term:
    """Add and return `left` == `right`, which is the sum of coefficient · equation over the known `summands`."""
    equation, negated_difference = make_node("==", left, right), t.make_difference(right, left)
    multiples = [s.Multiple(premise, t.make_product(factor, negated_difference)) for factor, premise in summands]
    step = s.Combine((s.Product((t.negate_formula(equation),), fmpq(1)), *multiples))
    if equation not in branch.known:
        branch.add_step(s.Have(equation, (step,)), [premise for _, premise in summands], skip_queue=True)
    return equation


def prove_transitively(branch: Branch, *terms: Term) -> Term:
    """Add and return the equation of the first and last of `terms`, given one for each two distinct neighbours."""
    summands = [
        (t.ONE, make_node("==", a, b))
        if make_node("==", a, b) in branch.known
        else (t.make_number(-1), make_node("==", b, a))
        for a, b in pairwise(terms)
        if a is not b
    ]
    return prove_equation(branch, terms[0], terms[-1], summands)


def substitute_in_step(item: Any, values: Mapping[Symbol, Term]) -> Any:
    """Return `item`, a proof step or a component of one, with `values` substituted in every term."""
    if isinstance(item, Term):
        return t.substitute_symbols(item, values)
    if type(item) is tuple:
        return tuple(substitute_in_step(part, values) for part in item)
    if is_dataclass(item) and not isinstance(item, type):
        return replace(
            item, **{field.name: substitute_in_step(getattr(item, field.name), values) for field in fields(item)}
        )
    return item
