"""Prove that a term has the same value at two outcomes with the same history.

The proof is by congruence, down to the `measurable` hypotheses. A recursively defined sequence gets an induction.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.expectation.rules import Rule, list_rules
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.direct_proofs import (
    NotDerivable,
    add_literals,
    close_by_cases,
    close_linearly,
    discharge_guards,
    instantiate_universal,
    obtain_witness,
    prove_equation,
    prove_lemma,
    prove_transitively,
    refute_by_derivation,
)
from dgproofs.search.tableau.side_conditions import prove_side_condition, refute_case

MAX_UNFOLDING_DEPTH = 12  # of equations that are applied without an induction


def make_same_history(time: Term, first: Term, second: Term) -> Term:
    return make_node("==", make_node("history", time, first), make_node("history", time, second))


def collect_rules(branch: Branch) -> list[Rule]:
    return [rule for hypothesis in (*branch.universals, *branch.foralls) for rule in list_rules(hypothesis)]


@dataclass(frozen=True)
class MeasurabilityProver:
    """Proves equations between terms at `source` and at `target`, whose histories are known to agree at `time`."""

    rules: Sequence[Rule]
    time: Term
    source: Term
    target: Term
    deadline: Deadline
    induction_hypotheses: Mapping[Symbol, Term] = field(default_factory=dict)
    unfolded_terms: tuple[Term, ...] = ()

    def prove_equal(self, branch: Branch, left: Term, right: Term) -> Term:
        """Add and return `left` == `right`, where `right` has `target` for some occurrences of `source` in `left`."""
        self.deadline.raise_if_expired()
        equation = make_node("==", left, right)
        if equation in branch.known or branch.ring.get_canonical_id(left) == branch.ring.get_canonical_id(right):
            return prove_equation(branch, left, right)
        if left.sort == t.INT and not any(symbol.signature for symbol in equation.symbols):
            if prove_side_condition(branch, equation, 0, self.deadline):
                return equation
            raise NotDerivable
        if ("measurability", equation, self.time, tuple(branch.literals)) not in branch.failures:
            for prove in (self._apply_hypothesis, self._apply_definition, self._apply_congruence):
                with suppress(NotDerivable):
                    return prove(branch, left, right)
            if not self.induction_hypotheses and not self.unfolded_terms:
                branch.failures.add(("measurability", equation, self.time, tuple(branch.literals)))
        raise NotDerivable

    def transport_comparison(self, branch: Branch, comparison: Term, known_comparison: Term) -> Term:
        """Add and return `comparison` at `source`, given `known_comparison`, the same formula at `target`."""

        def derive_comparison(child: Branch) -> None:
            sides = zip(comparison.args, known_comparison.args, strict=True)
            equations = [self.prove_equal(child, left, right) for left, right in sides]
            if comparison.op == "==":
                prove_transitively(child, comparison.args[0], *known_comparison.args, comparison.args[1])
            elif comparison.op == "!=":
                prove_transitively(child, known_comparison.args[0], *comparison.args, known_comparison.args[1])
                child.add_step(s.Clash(known_comparison))
            else:
                close_linearly(child, [*equations, known_comparison, t.negate_formula(comparison)], self.deadline)

        if comparison.op not in t.NEGATED_RELATIONS:
            raise NotDerivable
        return prove_lemma(branch, comparison, derive_comparison)

    def _prove_same_history(self, branch: Branch, time: Term) -> None:
        if make_same_history(time, self.source, self.target) not in branch.known:
            fact = branch.add_step(s.Fact("filtration", (time, self.time, self.source, self.target)), skip_queue=True)
            discharge_guards(branch, fact.args[-1], self.deadline)

    def _apply_hypothesis(self, branch: Branch, left: Term, right: Term) -> Term:
        for rule in self.rules:
            if (measurable := t.match_measurable(rule.conclusion)) is not None:
                with suppress(NotDerivable):
                    time, body = measurable
                    bindings = rule.match_pattern(branch.ring, t.instantiate_body(body, self.source), left)
                    self._prove_same_history(branch, t.substitute_symbols(time, bindings))
                    formula = rule.derive_instance(branch, bindings, self.deadline)
                    for outcome in (self.source, self.target):
                        formula = instantiate_universal(branch, formula, outcome, self.deadline)
                    before, after = discharge_guards(branch, formula, self.deadline).args
                    if before is not after:
                        self._apply_congruence(branch, left, before)
                        self.prove_equal(branch, after, right)
                        return prove_transitively(branch, left, before, after, right)
        raise NotDerivable

    def _apply_definition(self, branch: Branch, left: Term, right: Term) -> Term:
        is_transported = left.args[-1:] == (self.source,) and right.args[-1:] == (self.target,)
        if left.op != "var" or left.data != right.data or not is_transported:
            raise NotDerivable
        symbol, middle = left.data, t.make_variable(left.data, *right.args[:-1], self.source)
        if not (rules := [r for r in self.rules if r.conclusion.op == "==" and r.conclusion.args[0].data == symbol]):
            raise NotDerivable
        self._apply_congruence(branch, left, middle)
        if symbol.arity != 1 or (symbol not in self.induction_hypotheses and not right.args[0].symbols):
            self._unfold_equations(branch, rules, middle, right)
        else:
            formula = self.induction_hypotheses.get(symbol)
            formula = self._prove_invariant(branch, rules, symbol, right.args[0]) if formula is None else formula
            for argument in right.args[:-1]:
                formula = instantiate_universal(branch, formula, argument, self.deadline)
        return prove_transitively(branch, left, middle, right)

    def _prove_invariant(self, branch: Branch, rules: list[Rule], symbol: Symbol, last_index: Term) -> Term:
        """Add and return that `symbol` agrees at both outcomes, at all arguments and all indices to `last_index`."""
        variables = [Symbol(f"#argument{i}", sort) for i, sort in enumerate(symbol.signature[:-1])]
        sides = [t.make_variable(symbol, *map(t.make_variable, variables), w) for w in (self.source, self.target)]
        body = make_node("==", *sides)
        for variable in reversed(variables[1:]):
            body = t.quantify_symbol("forall", variable, body)
        invariant = make_node("all", t.ZERO, t.make_sum(last_index, t.ONE), t.bind_symbols(body, variables[0]))

        def derive_step(child: Branch) -> None:
            index, (*_, failure, hypothesis) = obtain_witness(child, t.negate_formula(invariant))
            while failure.op == "exists":
                _, (failure,) = obtain_witness(child, failure)
            prover = replace(self, induction_hypotheses={**self.induction_hypotheses, symbol: hypothesis})

            def close_case(inner: Branch, _: Term) -> None:
                inner.add_step(s.Clash(prover._unfold_equations(inner, rules, *failure.args)))

            base_or_step = child.add_step(s.Fact("integrality", (index, t.ZERO)), skip_queue=True)
            close_by_cases(child, base_or_step, close_case, self.deadline)

        return prove_lemma(branch, invariant, derive_step)

    def _unfold_equations(self, branch: Branch, rules: list[Rule], left: Term, right: Term) -> Term:
        """Prove `left` == `right` by instantiating one of the equations `rules` at both."""
        if left in self.unfolded_terms or len(self.unfolded_terms) >= MAX_UNFOLDING_DEPTH:
            raise NotDerivable
        prover = replace(self, unfolded_terms=(*self.unfolded_terms, left))
        for rule in rules:
            with suppress(NotDerivable):
                instances = []
                for side in (left, right):
                    bindings = rule.match_pattern(branch.ring, rule.conclusion.args[0], side)
                    instances.append(rule.derive_instance(branch, bindings, self.deadline).args)
                    self._apply_congruence(branch, side, instances[-1][0])
                prover.prove_equal(branch, instances[0][1], instances[1][1])
                return prove_transitively(branch, left, *instances[0], *reversed(instances[1]), right)
        raise NotDerivable

    def _apply_congruence(self, branch: Branch, left: Term, right: Term) -> Term:
        if branch.ring.get_canonical_id(left) == branch.ring.get_canonical_id(right):
            return prove_equation(branch, left, right)
        if left.op == right.op == "if":
            return self._prove_conditionals_equal(branch, left, right)
        if left.op == right.op == "expectation" and (left.args[1], right.args[1]) == (self.source, self.target):
            self._prove_same_history(branch, left.args[0])
            fact = branch.add_step(s.Fact("expectation-measurable", (left, self.target)), skip_queue=True)
            _, middle = discharge_guards(branch, fact, self.deadline).args
            self._apply_congruence(branch, middle, right)
            return prove_transitively(branch, left, middle, right)
        try:
            clause = branch.add_step(s.Fact("congruence", (left, right)), skip_queue=True)
        except (Rejected, BadInput):
            raise NotDerivable from None

        def refute_disequality(child: Branch, case: Term) -> None:
            if case.op != "!=":
                case = next(f for f in obtain_witness(child, case)[1] if f.op == "!=")
            child.add_step(s.Clash(self.prove_equal(child, *case.args)))

        refutations = {}
        for case in clause.args[:-1]:
            if case.op == "!=":
                self.prove_equal(branch, *case.args)  # outside the subproof, so that later steps can cite it
            refutations[case] = refute_by_derivation(branch, case, lambda c, case=case: refute_disequality(c, case))  # type: ignore[misc]
        return branch.resolve_clause(clause, refutations)

    def _prove_conditionals_equal(self, branch: Branch, left: Term, right: Term) -> Term:
        equation = make_node("==", left, right)

        def derive_equation(child: Branch) -> None:
            conditions = [t.list_subterms(x.args[0], lambda part: part.op in ("and", "or")) for x in (left, right)]
            for first, second in zip(*conditions, strict=False):
                if first is not second and first.op in t.NEGATED_RELATIONS:
                    add_literals(
                        child, [self.prove_equal(child, a, b) for a, b in zip(first.args, second.args, strict=True)]
                    )
            left_cases, right_cases = (child.add_step(s.Fact("unfold", (x,)), skip_queue=True) for x in (left, right))

            def close_case(inner: Branch, case: Term) -> None:
                index = left_cases.args.index(case)
                other_case = right_cases.args[1 - index]
                if (refutation := refute_case(inner, other_case, 0, self.deadline)) is None:
                    raise NotDerivable
                inner.resolve_clause(right_cases, {other_case: refutation})
                values = left.args[1 + index], right.args[1 + index]
                self.prove_equal(inner, *values)
                prove_transitively(inner, left, *values, right)
                inner.add_step(s.Clash(equation))

            close_by_cases(child, left_cases, close_case, self.deadline)

        return prove_lemma(branch, equation, derive_equation)


def refute_non_measurability(branch: Branch, deadline: Deadline) -> None:
    """Close `branch` if it assumes that a provably measurable term differs at two outcomes with one history."""
    for literal in [f for f in branch.literals if f.op == "==" and f.args[0].op == f.args[1].op == "history"]:
        (time, source), (_, target) = literal.args[0].args, literal.args[1].args
        prover = MeasurabilityProver(collect_rules(branch), time, source, target, deadline)
        for disequality in [f for f in branch.literals if f.op == "!=" and source.data in f.symbols]:
            with suppress(NotDerivable):
                equation = t.negate_formula(disequality)
                prove_lemma(branch, equation, lambda child: prover.prove_equal(child, *equation.args))  # noqa: B023
                branch.add_step(s.Clash(equation))
                return
