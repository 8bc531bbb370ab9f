"""The linear model of a set of comparisons: their forms after vector equations are solved, and parameter samples."""

from collections.abc import Sequence
from dataclasses import dataclass

from dgproofs.algebra.polynomials import is_vector
from dgproofs.kernel.polynomials import Poly, Ring
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term
from dgproofs.search.failures import NotApplicable
from dgproofs.search.parametric.parameters import ParameterField
from dgproofs.search.parametric.rational_functions import (
    MINUS_ONE,
    ONE,
    Form,
    RationalFunction,
    combine_forms,
    evaluate_function,
    substitute_vectors,
)
from dgproofs.search.parametric.sampling import sample_parameters

_RELATIONS = {"<": ">", "<=": ">="}


@dataclass(frozen=True)
class LinearFact:
    """`form` ≥ 0, or == 0 if `formula` is an equation."""

    formula: Term
    form: Form


@dataclass(frozen=True)
class SolvedEquation:
    """`form` = Σ weight · equation over `sources`. It has the coefficient 1 at `pivot`, and no earlier pivot."""

    pivot: int
    form: Form
    sources: dict[Term, RationalFunction]


class LinearModel:
    """The model of the known `comparisons`, in which each of `targets` has a form too."""

    def __init__(
        self, ring: Ring, comparisons: Sequence[Term], targets: Sequence[Poly], *, has_linear_logs: bool = False
    ) -> None:
        polys = {formula: poly for formula in comparisons if (poly := normalize_comparison(ring, formula))}
        equations = [poly for formula, poly in polys.items() if formula.op == "=="]
        self.ring, self.field = (
            ring,
            ParameterField(ring, [*polys.values(), *targets], equations, has_linear_logs=has_linear_logs),
        )
        if not all(map(self.field.is_linear, targets)):
            raise NotApplicable("the inequality has a product of inner products")
        self.constraints = [formula for formula, poly in polys.items() if self.field.is_parametric(poly)]
        self.samples = sample_parameters(self.field, [(polys[f], _RELATIONS.get(f.op, f.op)) for f in self.constraints])
        self.solved: list[SolvedEquation] = []
        self._solutions: dict[int, Form] = {}
        linear = [f for f, p in polys.items() if f.op != "!=" and f not in self.constraints and self.field.is_linear(p)]
        for formula in linear:
            if is_vector(polys[formula]):
                self._solve_equation(formula, self.field.convert_polynomial(polys[formula]))
        self._residuals: dict[int, Form] = {}
        self._basis_change: dict[int, Form] = {}
        self._select_residual_basis(list(polys.values()))
        forms = {formula: self.build_form(polys[formula]) for formula in linear if not is_vector(polys[formula])}
        self.facts = [LinearFact(formula, form) for formula, form in forms.items() if any(form)]

    def build_form(self, poly: Poly) -> Form:
        """Return the form of `poly` in the model's basis."""
        reduced = substitute_vectors(self.field.convert_polynomial(poly), self._solutions)
        return substitute_vectors(reduced, self._basis_change) if self._basis_change else reduced

    def restore_vector(self, vector: Form) -> Form:
        """Return `vector`, given in the model's basis, in terms of the vector atoms."""
        return substitute_vectors(vector, self._residuals)

    def is_zero(self, function: RationalFunction) -> bool:
        """Return whether `function` vanishes at all samples, as a relation among the parameters may imply."""
        return not function or not (abs(evaluate_function(function, self.samples)) > 1e-10).any()

    def _solve_equation(self, formula: Term, form: Form) -> None:
        sources = {formula: ONE}
        for equation in self.solved:
            if (equation.pivot,) in form:
                weight = -form[equation.pivot,]
                form = combine_forms([(ONE, form), (weight, equation.form)])
                for source, factor in equation.sources.items():
                    sources[source] = sources[source] + weight * factor if source in sources else weight * factor
        left = self.ring.normalize_term(formula.args[0])
        pivots = [key for key, value in form.items() if evaluate_function(value, self.samples).all()]
        if not pivots:
            return
        key = min(pivots, key=lambda key: (not form[key].is_constant(), key not in left, form[key].get_size()))
        scale = ONE / form[key]
        form = combine_forms([(scale, form)])
        self.solved.append(SolvedEquation(key[0], form, {source: scale * w for source, w in sources.items()}))
        solution = {key[0]: combine_forms([(ONE, {key: ONE}), (MINUS_ONE, form)])}
        self._solutions = {a: substitute_vectors(value, solution) for a, value in self._solutions.items()} | solution

    def _select_residual_basis(self, polys: Sequence[Poly]) -> None:
        """Replace each projection in the basis by its residual, since a worst case often has the residual zero."""
        atoms = {a for poly in polys for m in poly for atom in m for a in self.ring.pairs.get(atom, (atom,)) if a < 0}
        used: set[int] = set()
        for atom in sorted(atoms - self._solutions.keys(), key=lambda a: (self.ring.get_atom_term(a).depth, -a)):
            term = self.ring.get_atom_term(atom)
            if term.op != "proj" or atom in used:
                continue
            poly = self.ring.normalize_term(term.args[1])
            if not self.field.is_linear(poly):
                continue
            argument = substitute_vectors(self.field.convert_polynomial(poly), self._solutions)
            if (atom,) not in argument:
                used.update(a for (a,) in argument)
                self._residuals[atom] = combine_forms([(ONE, argument), (MINUS_ONE, {(atom,): ONE})])
                self._basis_change[atom] = substitute_vectors(self._residuals[atom], self._basis_change)
