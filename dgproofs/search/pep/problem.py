"""The exact semidefinite program of a claim without disjunctions, over the Gram matrix of its vectors."""

from bisect import bisect_right
from itertools import accumulate

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Monomial
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.gram_basis import GramBasis, GramForm
from dgproofs.search.pep.grounding import Grounding
from dgproofs.search.pep.interpolation_constraints import ConstraintFamily, ConstraintFamilyBuilder
from dgproofs.search.pep.norm_elimination import NormEliminator
from dgproofs.search.pep.oracles import OracleRegistry

OBJECTIVE_ROW = 0
MAX_EXPANDED_ROOTS = 5


class GramProblem:
    """Maximise row 0. Every other row is at least zero, or is zero: first the comparisons, then the families."""

    def __init__(self, grounding: Grounding, objective: Term, identifies_subgradients: bool = True) -> None:
        self.grounding, self.constants, self.objective = grounding, grounding.constants, objective
        self.space = GramBasis(self.constants)
        self.oracle_registry = OracleRegistry(grounding, self.space, identifies_subgradients)
        norms = NormEliminator(grounding, objective)
        self.is_objective_squared = norms.is_objective_squared  # whether row 0 is the square of the objective
        scalar_comparisons = [f for f in grounding.comparisons if f.op != "!=" and f.args[0].sort != t.VECTOR]
        self.comparisons = [
            make_node(">=", make_node("**", objective, t.TWO) if self.is_objective_squared else objective, t.ZERO),
            *[norms.square_comparison(f) for f in dict.fromkeys(scalar_comparisons) if self._is_nontrivial(f)],
            *norms.equations,
            *self.oracle_registry.equations,
        ]
        self.forms = list(map(self.space.build_form, self.comparisons))
        if not all(self._is_linear(monomial) for form in self.forms for monomial in form.scalars):
            raise UnsupportedProblem("a comparison is not linear in inner products and function values")
        self._family_forms: dict[int, GramForm] = {}
        self.families = list(ConstraintFamilyBuilder(self.space, self.oracle_registry))
        self.family_offsets = list(accumulate([len(family.pairs) for family in self.families], initial=len(self.forms)))
        for atom, term in grounding.atoms.items():
            if atom < 0:
                self.space.get_vector_index(term)
        points = [
            x
            for oracle in self.oracle_registry.oracles
            for x in (*[sample.point for sample in oracle.samples], *oracle.members)
        ]
        self.echelon_form = self.space.build_banded_basis(sorted(points, key=self.oracle_registry.get_max_index))
        root_count, nested_count = self.constants.count_roots()
        has_sets = any(oracle.subject.sort == t.SET for oracle in self.oracle_registry.oracles)
        # Whether an instance must define its vectors by their equations, since their coordinates would be too long.
        self.has_deep_roots = bool(self.space.errors) and (
            nested_count > 1 or (root_count > MAX_EXPANDED_ROOTS and not has_sets)
        )
        self.vectors = list(map(self.echelon_form.reduce_vector, self.space.vectors))

    def get_form(self, row: int) -> GramForm:
        if row < len(self.forms):
            return self.forms[row]
        if row not in self._family_forms:
            family, index = self._locate_row(row)
            self._family_forms[row] = family.build_form(index)
        return self._family_forms[row]

    def derive_row_formula(self, row: int) -> Term:
        """Derive the comparison of `row`, so that a proof can cite it."""
        if row < len(self.forms):
            return self.comparisons[row]
        family, index = self._locate_row(row)
        return self.grounding.instantiate_fact(family.fact, *family.get_fact_arguments(index))

    def _is_nontrivial(self, comparison: Term) -> bool:
        is_constant = self.constants.are_constant(normalize_comparison(self.space.ring, comparison))
        return not is_constant or self.constants.decide_comparison(comparison) is False

    def _locate_row(self, row: int) -> tuple[ConstraintFamily, int]:
        position = bisect_right(self.family_offsets, row) - 1
        return self.families[position], row - self.family_offsets[position]

    def _is_linear(self, monomial: Monomial) -> bool:
        ring = self.space.ring
        if self.constants.are_constant([monomial]):
            return True
        term = ring.get_atom_term(monomial[0])
        if len(monomial) == 1:
            return (
                term.op in ("var", "value", "if", "sum", "prod", "max", "min", "maxof", "minof") and term.sort != t.INT
            )
        is_norm = term.op == "sqrt" or (self.is_objective_squared and term is self.objective)
        return is_norm and monomial == (monomial[0],) * 2
