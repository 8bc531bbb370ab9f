"""Prove that a term is positive or non-negative from the signs of its parts, by induction for defined sequences.

This decides the definedness of step schedules such as λ[t] = (1 + √(4λ[t − 1]² + 1))/2 at every horizon.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from flint import fmpq

from dgproofs.algebra.polynomials import convert_to_term, make_monomial
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly, get_constant_value
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.proofs.positivstellensatz import STRICT_RELATIONS, is_positive, normalize_comparison
from dgproofs.kernel.proofs.rules import (
    Cases,
    Combine,
    Fact,
    Have,
    Instance,
    Multiple,
    Obtain,
    Part,
    Product,
    Proof,
    Step,
)
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term, make_node

MAX_BRANCHES = 200
ONE = fmpq(1)


def prove_by_signs(statement: Statement, hypothesis_count: int, formula: Term) -> Proof | None:
    """Refute the negation of `formula` from the definitions and integer bounds among the first hypotheses."""
    hypotheses = statement.hypotheses[:hypothesis_count]
    recursion = statement.hypotheses[statement.recursion.start : min(statement.recursion.stop, hypothesis_count)]
    equations = {s: e for s, e in zip(statement.definitions, recursion, strict=False) if s.signature == (t.INT,)}
    root = _Scope(Ring(), equations, iter(range(MAX_BRANCHES)), [h for h in hypotheses if _is_integer_comparison(h)])
    if (proof := root.refute_formula(t.negate_formula(formula))) is not None:
        return proof
    needed = set(formula.symbols)
    for symbol in reversed(equations):
        needed |= equations[symbol].symbols if symbol in needed else set()
    for symbol in [symbol for symbol in equations if symbol in needed and symbol.sort in t.SCALARS]:
        for relation in (">", ">="):
            entry = t.make_variable(symbol, t.make_bound(0))
            invariant = make_node("all", t.ZERO, t.INFINITY, make_node(relation, entry, t.ZERO))
            if (proof := root.refute_formula(t.negate_formula(invariant), symbol)) is not None:
                root.invariants[symbol] = root.add_step(Have(invariant, proof))
                break
    proof = root.refute_formula(t.negate_formula(formula)) if root.steps else None
    return None if proof is None else (*root.steps, *proof)


def _is_integer_comparison(formula: Term) -> bool:
    return formula.op in t.NEGATED_RELATIONS and all(side.sort == t.INT for side in formula.args)


@dataclass
class _Scope:
    """One branch of a proof, with what is known in it."""

    ring: Ring
    equations: dict[Symbol, Term]  # the definitions that may still be unfolded
    branch_ids: Iterator[int]  # shared by all branches, which limits their number
    bounds: list[Term]  # the known comparisons of integers
    invariants: dict[Symbol, Term] = field(default_factory=dict)  # all(a[t] > 0), or >= 0, over some range
    signs: dict[Term, Term | None] = field(default_factory=dict)  # the known formula term > 0 or term >= 0
    steps: list[Step] = field(default_factory=list)

    def add_step(self, step: Step) -> Term:
        self.steps.append(step)
        return build_conclusion(step, {})

    def refute_formula(self, formula: Term, induction_symbol: Symbol | None = None) -> Proof | None:
        """Refute `formula` in a new branch. With `induction_symbol`, it is the negation of that symbol's invariant."""

        def close_branch(branch: _Scope, conjuncts: list[Term]) -> Step | None:
            if induction_symbol is not None:
                *_, violation, branch.invariants[induction_symbol] = conjuncts
                branch.signs[violation.args[0]] = branch._unfold_definition(violation.args[0])
            return branch._close_branch(conjuncts)

        return self._open_branch(formula, close_branch)

    def _open_branch(self, formula: Term, close_branch: Callable[["_Scope", list[Term]], Step | None]) -> Proof | None:
        if (branch_id := next(self.branch_ids, None)) is None:
            return None
        signs: dict[Term, Term | None] = {term: sign for term, sign in self.signs.items() if sign is not None}
        branch = replace(self, bounds=list(self.bounds), invariants=dict(self.invariants), signs=signs, steps=[])
        if formula.op == "any":
            formula = branch.add_step(Obtain(formula, f"sign_index_{branch_id}"))
        conjuncts = t.list_conjuncts(formula)
        for comparison in filter(_is_integer_comparison, conjuncts):
            if (refutation := branch._refute_by_bounds(comparison)) is not None:
                return (*branch.steps, refutation)
            branch._add_bound(comparison)
        last_step = close_branch(branch, conjuncts)
        return None if last_step is None else (*branch.steps, last_step)

    def _close_branch(self, conjuncts: list[Term]) -> Step | None:
        """Refute the last comparison, `any` or disjunction of `conjuncts`, where an obligation has its condition."""
        formula = next((f for f in reversed(conjuncts) if f.op != "all"), t.TRUE)
        if formula.op == "any":
            proof = self.refute_formula(formula)
            self.steps += proof[:-1] if proof else ()
            return proof[-1] if proof else None
        if formula.op == "or":
            proofs = tuple(map(self.refute_formula, formula.args))
            return None if None in proofs else Cases(formula, proofs)
        if formula.op not in ("<", "<=", "==") or formula.args[1] is not t.ZERO:
            return None
        sign = self._derive_sign(formula.args[0], needs_strict=formula.op != "<")
        return None if sign is None else self._refute_by_comparisons(formula, [sign])

    def _add_bound(self, comparison: Term) -> None:
        """Record `comparison` of integers, as a weak inequality where integrality sharpens it."""
        pairs = {">": [comparison.args], "<": [comparison.args[::-1]], "!=": [comparison.args, comparison.args[::-1]]}
        self.bounds.append(comparison)
        for larger, smaller in pairs.get(comparison.op, []):
            cases = [make_node(op, *comparison.args) for op in ("<", ">")] if comparison.op == "!=" else [comparison]
            partners = [make_node("<=", larger, smaller), *self.bounds]
            proofs = [(step,) for case in cases if (step := self._refute_by_comparisons(case, partners))]
            if len(proofs) == len(cases):
                proof: Proof = (Cases(comparison, tuple(proofs)),) if comparison.op == "!=" else proofs[0]
                self.bounds.append(
                    self.add_step(Cases(self.add_step(Fact("integrality", (larger, smaller))), (proof, None)))
                )

    def _refute_by_bounds(self, comparison: Term) -> Combine | None:
        return self._refute_by_comparisons(comparison, self.bounds)

    def _refute_by_comparisons(self, comparison: Term, partners: Sequence[Term]) -> Combine | None:
        """Refute `comparison` if it sums to a negative constant, alone or with one of `partners`."""
        for formulas in [(comparison,), *[(comparison, partner) for partner in partners]]:
            equation_count = sum(formula.op == "==" for formula in formulas)
            for sign in (1, -1)[: 1 + equation_count] if all(formula.op != "!=" for formula in formulas) else ():
                weights = [sign if formula.op == "==" else 1 for formula in formulas]
                polys = [normalize_comparison(self.ring, formula) for formula in formulas]
                total = get_constant_value(combine_linearly(zip(weights, polys, strict=True)))
                is_strict = any(formula.op in STRICT_RELATIONS for formula in formulas)
                if total is not None and (total < 0 or (total == 0 and is_strict)):
                    parts: list[Part] = [
                        Multiple(f, t.make_number(sign)) if f.op == "==" else Product((f,), ONE) for f in formulas
                    ]
                    return Combine((*parts, Product((), -total)) if total else tuple(parts))
        return None

    def _derive_sign(self, term: Term, needs_strict: bool = False) -> Term | None:
        """Derive term > 0 or term >= 0, if every monomial of `term` is a positive multiple of non-negative atoms."""
        poly, parts = self.ring.normalize_term(term), list[Part]()
        if any(coefficient < 0 for coefficient in poly.values()):
            return None
        needs_strict = needs_strict and () not in poly
        for monomial, coefficient in poly.items():
            premises, root = [], []
            for atom, power in Counter(monomial).items():
                is_needed = power % 2 or needs_strict
                sign = self._derive_atom_sign(self.ring.get_atom_term(atom), needs_strict) if is_needed else None
                if sign is None and power % 2:
                    return None
                premises += [] if sign is None else [sign] * power
                root += [atom] * (power // 2) if sign is None else []
            square = convert_to_term(self.ring, make_monomial(*root)) if root else None
            parts.append(Product(tuple(premises), coefficient, square))
        return self._conclude_sign(term, any(map(is_positive, parts)), parts)

    def _conclude_sign(self, term: Term, is_strict: bool, parts: Sequence[Part], *divisors: Term) -> Term:
        formula = make_node(">" if is_strict else ">=", term, t.ZERO)
        return self.add_step(Have(formula, (Combine((Product((t.negate_formula(formula),), ONE), *parts), divisors),)))

    def _derive_atom_sign(self, atom: Term, needs_strict: bool) -> Term | None:
        known = self.signs.get(atom)
        if atom not in self.signs or (needs_strict and known is not None and known.op != ">"):
            derived = self._derive_new_atom_sign(atom, needs_strict)
            self.signs[atom] = known if derived is None else derived
        return self.signs[atom]

    def _derive_new_atom_sign(self, atom: Term, needs_strict: bool) -> Term | None:
        if atom.op == "sqrt":
            return self._derive_root_sign(atom, needs_strict)
        if atom.op == "/":
            return self._derive_reciprocal_sign(atom)
        if atom.op == "if":
            return self._derive_conditional_sign(atom, needs_strict)
        if atom.op != "var":
            return None
        sign = (
            self._instantiate_range(self.invariants[atom.data], atom.args[0]) if atom.data in self.invariants else None
        )
        if needs_strict and sign is not None and sign.op != ">":
            return sign if (unfolded := self._unfold_definition(atom)) is None else unfolded
        for relation in (">", ">=") if sign is None and atom.sort == t.INT else ():
            if (
                step := self._refute_by_bounds(t.negate_formula(formula := make_node(relation, atom, t.ZERO)))
            ) is not None:
                return self.add_step(Have(formula, (step,)))
        return sign

    def _instantiate_range(self, formula: Term, index: Term) -> Term | None:
        instance = Instance(formula, index)
        *conditions, _ = build_conclusion(instance, {}).args
        proofs = [(step,) for condition in conditions if (step := self._refute_by_bounds(condition))]
        return (
            self.add_step(Cases(self.add_step(instance), (*proofs, None))) if len(proofs) == len(conditions) else None
        )

    def _unfold_definition(self, entry: Term) -> Term | None:
        """Derive the sign of `entry` from its definition, which is then not unfolded again."""
        if entry.data not in (equations := self.equations):
            return None
        if (equation := self._instantiate_range(equations[entry.data], entry.args[0])) is None:
            return None
        self.equations = {symbol: other for symbol, other in equations.items() if symbol != entry.data}
        sign = self._derive_sign(equation.args[1], needs_strict=True)
        self.equations = equations
        if sign is None:
            return None
        return self._conclude_sign(entry, sign.op == ">", [Product((sign,), ONE), Multiple(equation, t.ONE)])

    def _derive_root_sign(self, root: Term, needs_strict: bool) -> Term | None:
        if (radicand_sign := self._derive_sign(root.args[0], needs_strict)) is None:
            return None
        rule = self.add_step(Fact("square-root", root.args))
        negative = Combine((Product(rule.args[:1], ONE), Product((radicand_sign,), ONE)))
        sign, square = self.add_step(Cases(rule, ((negative,), None))).args
        if radicand_sign.op != ">" or not needs_strict:
            return sign
        formula = make_node(">", root, t.ZERO)
        parts = Product((t.negate_formula(formula), sign), ONE), Multiple(square, t.ONE), Product((radicand_sign,), ONE)
        return self.add_step(Have(formula, (Combine(parts),)))

    def _derive_reciprocal_sign(self, reciprocal: Term) -> Term | None:
        divisor = reciprocal.args[1]
        if (sign := self._derive_sign(divisor, needs_strict=True)) is None or sign.op != ">":
            return None
        zero_equation, formula = make_node("==", divisor, t.ZERO), make_node(">", reciprocal, t.ZERO)
        nonzero = Combine((Product((sign,), ONE), Multiple(zero_equation, t.make_number(-1))))
        self.add_step(Have(t.negate_formula(zero_equation), (nonzero,)))
        parts = Product((t.negate_formula(formula), sign), ONE), Product((), ONE)
        return self.add_step(Have(formula, (Combine(parts, (divisor,)),)))

    def _derive_conditional_sign(self, conditional: Term, needs_strict: bool) -> Term | None:
        unfolding = self.add_step(Fact("unfold", (conditional,)))
        for relation in (">", ">=") if needs_strict else (">=",):
            negation = t.negate_formula(make_node(relation, conditional, t.ZERO))

            def close_branch(branch: _Scope, conjuncts: list[Term], negation: Term = negation) -> Step | None:
                equation = conjuncts[-1]
                sign = branch._derive_sign(equation.args[1], needs_strict=negation.op == "<=")
                if sign is None or (sign.op, negation.op) == (">=", "<="):
                    return None
                return Combine((Product((negation,), ONE), Product((sign,), ONE), Multiple(equation, t.ONE)))

            if None not in (proofs := tuple(self._open_branch(case, close_branch) for case in unfolding.args)):
                return self.add_step(Have(t.negate_formula(negation), (Cases(unfolding, proofs),)))
        return None
