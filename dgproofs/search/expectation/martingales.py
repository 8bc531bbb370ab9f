"""Prove that a sum of martingale differences Z·(Y − E(Y, t)), each Z measurable at t, is <= 0 at some outcome."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.expectation.measurability import MeasurabilityProver, make_same_history
from dgproofs.search.expectation.rules import Rule
from dgproofs.search.tableau.assumed_equations import multiply_terms
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.direct_proofs import (
    NotDerivable,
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

_MINUS_ONE = t.make_number(-1)


@dataclass
class NotMeasurable(NotDerivable):
    """The multiplier of the martingale difference of `mean` is not provably measurable."""

    mean: Term


@dataclass(frozen=True)
class MartingaleProver:
    """Takes means given the history of `cell` at `time`. Its terms are written at the generic `outcome`."""

    rules: Sequence[Rule]
    time: Term
    cell: Term
    outcome: Term
    deadline: Deadline

    def prove_existence(self, branch: Branch, multipliers: Mapping[Term, Term]) -> Term:
        """Add and return that Σ multiplier·(Y − mean) <= 0 at some outcome of the cell, or raise NotMeasurable."""
        means = [self._build_mean(self._build_difference(mean, z)) for mean, z in multipliers.items()]
        totals, facts = means[:1], []
        for mean in means[1:]:
            facts.append(s.Fact("expectation-linear", (totals[-1], mean, t.ONE)))
            totals.append(build_conclusion(facts[-1], {}).args[0])
        monotone = s.Fact("expectation-monotone", (totals[-1], t.ZERO))
        existential, positivity = build_conclusion(monotone, {}).args[1].args

        def derive_existential(child: Branch) -> None:
            equations = [child.add_step(fact, skip_queue=True) for fact in facts]
            for mean, multiplier in multipliers.items():
                try:
                    equations.append(self._prove_mean_zero(child, mean, multiplier))
                except NotDerivable:
                    raise NotMeasurable(mean) from None
            clause = child.add_step(monotone, skip_queue=True).args[1]
            refutation = refute_by_derivation(
                child, positivity, lambda inner: close_linearly(inner, [*equations, positivity], self.deadline)
            )
            child.resolve_clause(clause, {positivity: refutation})

        return prove_lemma(branch, existential, derive_existential)

    def _build_difference(self, mean: Term, multiplier: Term) -> Term:
        """Return the martingale difference, as a body in one outcome."""
        deviation = t.make_difference(t.instantiate_body(mean.args[2], self.outcome), mean)
        return t.bind_symbols(multiply_terms(deviation, multiplier), self.outcome.data)

    def _build_mean(self, body: Term) -> Term:
        return make_node("expectation", self.time, self.cell, body)

    def _prove_mean_zero(self, branch: Branch, mean: Term, multiplier: Term) -> Term:
        """Add and return that the martingale difference has mean 0 on the cell, by the tower rule if it is finer."""
        time, difference = mean.args[0], self._build_difference(mean, multiplier)
        if time is self.time and mean.args[1] is self.cell:
            return self._prove_conditional_mean_zero(branch, mean, multiplier, self.cell)
        tower = s.Fact("expectation-tower", (self.time, make_node("expectation", time, self.cell, difference)))
        iterated_mean, total_mean = discharge_guards(
            branch, branch.add_step(tower, skip_queue=True), self.deadline
        ).args
        self._prove_mean_value(
            branch,
            iterated_mean,
            t.ZERO,
            lambda child, w: self._prove_conditional_mean_zero(child, mean, multiplier, w),
        )
        return prove_transitively(branch, total_mean, iterated_mean, t.ZERO)

    def _prove_conditional_mean_zero(self, branch: Branch, mean: Term, multiplier: Term, cell: Term) -> Term:
        """Add and return that the martingale difference has mean 0 given the history of `cell` at its own time."""
        time, difference = mean.args[0], self._build_difference(mean, multiplier)
        mean, multiplier = (t.substitute_symbols(x, {self.outcome.data: cell}) for x in (mean, multiplier))
        total_mean, product = make_node("expectation", time, cell, difference), multiply_terms(mean, multiplier)
        summands, scaled_mean, coefficient = [], mean, make_node("-", multiplier)
        if mean.sort == t.VECTOR:
            equation = branch.add_step(s.Fact("expectation-dot", (mean, multiplier)), skip_queue=True)
            summands, scaled_mean, coefficient = [(_MINUS_ONE, equation)], equation.args[1], _MINUS_ONE
        linearity = branch.add_step(
            s.Fact("expectation-linear", (total_mean, scaled_mean, coefficient)), skip_queue=True
        )
        residual_mean, value = linearity.args[0], make_node("-", product)

        def derive_pointwise(child: Branch, outcome: Term) -> None:
            deviation = t.make_difference(t.instantiate_body(mean.args[2], outcome), mean)
            equation = MeasurabilityProver(self.rules, time, outcome, cell, self.deadline).prove_equal(
                child, t.instantiate_body(difference, outcome), multiply_terms(deviation, multiplier)
            )
            prove_equation(child, t.instantiate_body(residual_mean.args[2], outcome), value, [(t.ONE, equation)])

        summands += [(t.ONE, self._prove_mean_value(branch, residual_mean, value, derive_pointwise))]
        return prove_equation(branch, total_mean, t.ZERO, [*summands, (_MINUS_ONE, linearity)])

    def _prove_mean_value(
        self, branch: Branch, mean: Term, value: Term, derive_pointwise: Callable[[Branch, Term], object]
    ) -> Term:
        """Add and return `mean` == `value`, where `derive_pointwise` derives that equation of the body on the cell."""
        time, cell, body = mean.args
        on_cell = make_same_history(time, t.make_bound(0, t.OUTCOME), cell)
        pointwise = t.make_quantifier("forall", t.OUTCOME, t.make_implication([on_cell], make_node("==", body, value)))

        def refute_deviation(child: Branch) -> None:
            outcome, conjuncts = obtain_witness(child, t.negate_formula(pointwise))
            derive_pointwise(child, outcome)
            child.add_step(s.Clash(conjuncts[-1]))

        def refute_small_value(child: Branch, existential: Term) -> None:
            outcome, conjuncts = obtain_witness(child, existential)
            instance = instantiate_universal(child, pointwise, outcome, self.deadline)
            close_linearly(child, [discharge_guards(child, instance, self.deadline), conjuncts[-1]], self.deadline)

        prove_lemma(branch, pointwise, refute_deviation)
        literals = [branch.add_step(s.Fact("expectation-linear", (mean, mean, t.make_number(-2))), skip_queue=True)]
        for bounded_mean, bound in ((mean, value), (literals[0].args[0], make_node("-", value))):
            clause = branch.add_step(s.Fact("expectation-monotone", (bounded_mean, bound)), skip_queue=True).args[0]
            case = clause.args[0]
            refutation = refute_by_derivation(branch, case, lambda child: refute_small_value(child, case))  # noqa: B023
            literals.append(branch.resolve_clause(clause, {case: refutation}))
        equation = make_node("==", mean, value)

        def refute_disequality(child: Branch) -> None:
            child.literals = literals
            close_by_cases(child, t.negate_formula(equation), lambda *_: None, self.deadline)

        return prove_lemma(branch, equation, refute_disequality)
