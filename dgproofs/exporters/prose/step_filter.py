"""Classify the proof steps that the text omits as routine, and collect a subproof's premises."""

from collections.abc import Iterator

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.axioms import AXIOMS
from dgproofs.kernel.proofs.checker import list_premises, list_subproofs
from dgproofs.kernel.terms import Term

MAX_PARTS = 8  # in one sum of a routine check
_UNMENTIONED_FACTS = ("square-root", "class-inclusion")


def iter_steps(proof: s.Proof) -> Iterator[s.Step]:
    worklist = list(proof)
    while worklist:
        step = worklist.pop()
        yield step
        worklist += [inner for _, branch in list_subproofs(step) for inner in branch]


def collect_premises(proof: s.Proof) -> list[Term]:
    formulas = (
        part for step in iter_steps(proof) for premise in list_premises(step) for part in t.list_conjuncts(premise)
    )
    return list(dict.fromkeys(formulas))


def is_routine(case: Term, proof: s.Proof) -> bool:
    """Return whether `proof` refutes `case` by known formulas, index arithmetic, a sign or a substitution."""
    steps = list(iter_steps(proof))
    if any(isinstance(step, s.Lemma) or (isinstance(step, s.Fact) and is_notable_fact(step)) for step in steps):
        return False
    sums = [step for step in steps if isinstance(step, s.Combine)]
    if (
        all(_is_integer_comparison(formula) for step in sums for formula in list_premises(step))
        and len(steps) <= 5 * MAX_PARTS
    ):
        return True
    parts = [part for step in sums for part in step.parts]
    if any(isinstance(step, s.Obtain) for step in steps) or any(isinstance(part, s.Gram) for part in parts):
        return False
    linear = all(isinstance(part, s.Product) and part.square is None and len(part.premises) < 2 for part in parts)
    rearranged = linear and case.op != "!=" and len({f for step in sums for f in list_premises(step)} - {case}) < 2
    return rearranged or (_is_side_condition(case) and all(len(step.parts) <= MAX_PARTS for step in sums))


def is_square(formula: Term) -> bool:
    """Return whether `formula` states that a square is non-negative."""
    left, right = formula.args if formula.op == ">=" else (t.ZERO, t.ONE)
    squared = (left.op == "dot" and left.args[0] is left.args[1]) or (left.op == "**" and left.args[1] is t.TWO)
    return squared and right is t.ZERO


def is_notable_fact(fact: s.Fact) -> bool:
    return fact.name in AXIOMS and fact.name not in _UNMENTIONED_FACTS


def _is_integer_comparison(formula: Term) -> bool:
    """Return whether `formula` compares integer polynomials."""
    parts = t.list_subterms(formula)[1:]
    return all(part.sort == t.INT and part.op in ("var", "num", "+", "-", "*") for part in parts)


def _is_side_condition(case: Term) -> bool:
    if case.op == "and" and case.args:  # the condition of an unfolding comes first
        return _is_side_condition(case.args[0])
    if case.op not in t.NEGATED_RELATIONS:
        return case.op in ("not", *t.PREDICATES)
    square = is_square(t.negate_formula(case))
    scalar = all(symbol.sort in t.SCALARS for symbol in case.symbols)
    constant = any(side in (t.ZERO, t.ONE) for side in case.args) and case.op != "!="
    return (
        square or _is_integer_comparison(case) or (scalar and constant) or (case.op == "==" and case.args[1] is t.ZERO)
    )
