"""Detect that a proof needs one subgradient at two points that are equal, but written differently.

`grad` is a function, so such a proof is valid. But a reader takes grad(h, p) and grad(h, q) for independent choices,
and the proximal step p == a - grad(h, p) is only right under that reading. The verdict is then withheld.

A *call* is a gradient, or a map at a real or a vector, since a lemma's map may stand for a gradient. Only `congruence`
and `rewrite` identify two calls. The proof holds for independent choices unless a chain of them joins two calls of the
statement: any other call can take its value from the one call of the statement that it is joined to.
"""

from collections.abc import Collection, Iterator
from functools import cached_property

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly, get_constant_value
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

_POINT_SORTS = frozenset({t.REAL, t.VECTOR})
_INDEX_SORTS = (t.INT, t.OUTCOME)


def _get_callee(term: Term) -> Symbol | None:
    """Return the function or map of `term`, if it is a call."""
    variable = term.args[0] if term.op == "grad" else term
    is_call = term.op == "grad" or (term.op == "var" and not _POINT_SORTS.isdisjoint(term.data.arguments))
    return variable.data if is_call else None


def _iter_calls(term: Term) -> Iterator[tuple[Symbol, Term]]:
    if any(symbol.sort == t.FUNCTION or symbol.arguments for symbol in term.symbols):
        yield from ((callee, part) for part in t.list_subterms(term) if (callee := _get_callee(part)))


def _is_indexed(call: Term) -> bool:
    return call.loose > 0 or any(symbol.sort in _INDEX_SORTS for symbol in call.symbols)


def describe_dependence(statement: Statement, symbols: Collection[Symbol]) -> str:
    """Return the note of a result that needs equal calls of `symbols`; empty if each has only one subgradient."""
    for symbol, declaration in statement.declarations.items():
        if symbol in symbols and not declaration.is_differentiable:
            h = symbol.name
            return (
                f"the proof needs {h}, which is not smooth, to have the same subgradient at two equal points that are"
                f" written differently; write a proximal step as p == prox({h}, step, a), a minimiser as"
                f" 0 in subdiff({h}, x), and any other subgradient as a vector g with g in subdiff({h}, x)"
            )
    return ""


class ChoiceTracker:
    """Collects in `symbols` the functions and maps for which the recorded steps join two calls of `statement`."""

    def __init__(self, statement: Statement, ring: Ring) -> None:
        self.symbols: set[Symbol] = set()
        self._statement, self._ring = statement, ring
        self._components: dict[int, tuple[set[int], set[int]]] = {}  # by call: all joined calls, and the statement's

    def record_step(self, step: s.Step, known: Collection[Term]) -> None:
        """Record `step`, which is valid where the formulas `known` hold."""
        if isinstance(step, s.Fact) and step.name == "congruence":
            left, right = step.terms
            if (callee := _get_callee(left)) and not self._is_same_point(left, right, known):
                self._join_calls(callee, left, right)
        elif isinstance(step, s.Rewrite) and (variable := step.equation.args[0]).sort != t.INT:
            for callee, call in _iter_calls(step.premise):
                if variable.data in call.symbols:
                    self._join_calls(callee, call, t.substitute_symbols(call, {variable.data: step.equation.args[1]}))
        elif isinstance(step, s.Define):
            self.record_value(step.base)
            self.record_value(step.step)

    def record_value(self, body: Term) -> None:
        """Record that `body` is the value of a function or map that must agree at equal arguments."""
        if body.sort == t.FUNCTION:
            self.symbols.add(body.data)
        self.symbols.update(
            callee for callee, call in _iter_calls(body) if not _POINT_SORTS.isdisjoint(call.loose_sorts)
        )

    def _is_same_point(self, left: Term, right: Term, known: Collection[Term]) -> bool:
        """Return whether the terms differ only in outcomes, and in integers that are known to be equal."""
        charge_steps(2)
        if left.sort == t.OUTCOME or self._ring.get_canonical_id(left) == self._ring.get_canonical_id(right):
            return True
        if left.sort == right.sort == t.INT and self._is_known_order(left, right, known):
            return self._is_known_order(right, left, known)
        if (left.op, left.data, len(left.args)) != (right.op, right.data, len(right.args)):
            return False
        pairs = list(zip(left.args, right.args, strict=True))
        skipped_count = left.data.arity if left.op == "var" and left.sort == t.FUNCTION else 0
        return all(self._is_same_point(a, b, known) for a, b in pairs[skipped_count:])

    def _is_known_order(self, larger: Term, smaller: Term, known: Collection[Term]) -> bool:
        """Return whether one known comparison of integers gives `larger` >= `smaller`."""
        target = self._ring.normalize_term(t.make_difference(larger, smaller))
        charge_steps(len(known))
        for formula in known:
            if formula.op in ("<", "<=", "==", ">=", ">") and all(side.sort == t.INT for side in formula.args):
                for sign in (1, -1) if formula.op == "==" else (1,):
                    rest = combine_linearly([(1, target), (-sign, normalize_comparison(self._ring, formula))])
                    if (slack := get_constant_value(rest)) is not None and slack + (formula.op in ("<", ">")) >= 0:
                        return True
        return False

    def _join_calls(self, callee: Symbol, left: Term, right: Term) -> None:
        larger, smaller = sorted(map(self._get_component, (left, right)), key=lambda pair: -len(pair[0]))
        if larger is not smaller:
            for merged, other in zip(larger, smaller, strict=True):
                merged |= other
            self._components |= dict.fromkeys(smaller[0], larger)
        if len(larger[1]) > 1:
            self.symbols.add(callee)

    def _get_component(self, call: Term) -> tuple[set[int], set[int]]:
        call_id = self._ring.get_canonical_id(call)
        component = self._components.setdefault(call_id, ({call_id}, set()))
        if self._may_be_in_statement(call):
            component[1].add(call_id)
        return component

    def _may_be_in_statement(self, call: Term) -> bool:
        """Return True if `call` is, or at some indices may be, a call of the statement."""
        closed_ids, patterns = self._statement_calls
        if _is_indexed(call) or self._ring.get_canonical_id(call) in closed_ids:
            return True
        charge_steps(len(patterns))
        atoms = {a for arg in call.args if arg.sort in _POINT_SORTS for m in self._ring.normalize_term(arg) for a in m}
        symbols = frozenset().union(*[self._ring.get_atom_term(atom).symbols for atom in atoms])
        return any(
            callee == _get_callee(call) and (symbols <= other.symbols or not _POINT_SORTS.isdisjoint(other.loose_sorts))
            for callee, other in patterns
        )

    @cached_property
    def _statement_calls(self) -> tuple[set[int], list[tuple[Symbol, Term]]]:
        statement = self._statement
        terms = [term for term in (*statement.hypotheses, statement.goal, statement.objective) if term is not None]
        calls = list(dict.fromkeys(pair for term in terms for pair in _iter_calls(term)))
        closed_ids = {self._ring.get_canonical_id(call) for _, call in calls if not _is_indexed(call)}
        return closed_ids, [(callee, call) for callee, call in calls if _is_indexed(call)]
