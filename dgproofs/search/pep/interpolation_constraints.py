"""Interpolation constraints, in families: one named fact instantiated at many pairs of points."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.pep.class_templates import PROJECTION_TEMPLATE, NumericTemplate, list_class_templates
from dgproofs.search.pep.derivations import ProblemTooLarge, UnsupportedProblem
from dgproofs.search.pep.gram_basis import GramBasis, GramForm
from dgproofs.search.pep.oracles import NO_INDEX, Oracle, OracleRegistry, Sample

MAX_UNINDEXED_POINTS = 3
MAX_PAIRS = 3_000_000
_SUBGRADIENT_FACTS = {"convexity": "subgradient-inequality", "lipschitz": "subgradient-lipschitz"}

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class ConstraintFamily:
    """The instances fact(*leading_arguments, *arguments[0][i], *arguments[1][j]), for each row (i, j) of `pairs`."""

    fact: str
    leading_arguments: tuple[Term, ...]
    arguments: tuple[list[tuple[Term, ...]], ...]
    samples: list[Sample]  # those that i refers to
    pairs: Indices
    initial_mask: NDArray[np.bool_]  # the instances of the first relaxation
    template: NumericTemplate
    vector_indices: Indices  # for each instance, the indices of the template's four vectors
    value_atoms: Indices  # for each instance, the atoms f(x) and f(y)

    def get_fact_arguments(self, row: int) -> tuple[Term, ...]:
        chosen = zip(self.arguments, self.pairs[row], strict=False)
        return (*self.leading_arguments, *[term for arguments, i in chosen for term in arguments[i]])

    def build_form(self, row: int) -> GramForm:
        vector_indices, products = self.vector_indices[row].tolist(), dict[tuple[int, int], fmpq]()
        for (a, b), weight in self.template.products.items():
            products[vector_indices[a], vector_indices[b]] = (
                products.get((vector_indices[a], vector_indices[b]), 0) + weight
            )
        values = zip(self.value_atoms[row].tolist(), self.template.values, strict=False)
        return GramForm(products, self.template.constant | {(atom,): weight for atom, weight in values})


class ConstraintFamilyBuilder:
    def __init__(self, space: GramBasis, oracles: OracleRegistry) -> None:
        self._space, self._oracles = space, oracles
        self._templates: dict[tuple[object, ...], list[NumericTemplate]] = {}

    def __iter__(self) -> Iterator[ConstraintFamily]:
        if sum((len(oracle.samples) + len(oracle.members)) ** 2 for oracle in self._oracles.oracles) > MAX_PAIRS:
            raise ProblemTooLarge(f"the functions and sets are used at more than {MAX_PAIRS:,} pairs of points")
        for oracle in self._oracles.oracles:
            key = tuple((name, *map(self._space.ring.get_canonical_id, p)) for name, p in oracle.classes.items())
            if key not in self._templates:
                self._templates[key] = list_class_templates(oracle.classes, self._space.constants)
            templates = self._templates[key]
            if oracle.subject.sort == t.SET:
                templates = [PROJECTION_TEMPLATE, *templates]
            elif self._oracles.is_quadratic(oracle):  # its gradients are solved, and one inequality fixes its values
                templates = [template for template in templates if template.class_name != "smooth"]
            families = (self._build_family(oracle, template) for template in templates)
            yield from (family for family in families if len(family.pairs))

    def _build_family(self, oracle: Oracle, template: NumericTemplate) -> ConstraintFamily:
        subject, space, fact = oracle.subject, self._space, template.fact
        leading_arguments = (subject, *oracle.classes.get(template.class_name, ()))
        second_samples = [Sample(x, x) for x in oracle.members] if subject.sort == t.SET else oracle.samples
        first_samples = oracle.samples if template is PROJECTION_TEMPLATE else second_samples

        def build_index_columns(samples: list[Sample]) -> Indices:
            rows = [
                (
                    space.get_vector_index(x),
                    space.get_vector_index(image),
                    min(space.ring.normalize_term(make_node("value", subject, x)))[0] if template.values else 0,
                )
                for x, image in samples
            ]
            return np.array(rows, dtype=np.int64).reshape(-1, 3)

        left, right = build_index_columns(first_samples), build_index_columns(second_samples)
        i, j = np.indices((len(first_samples), len(second_samples))).reshape(2, -1)
        if template.point_count == 1:
            i = j = np.arange(len(first_samples))
        elif template is not PROJECTION_TEMPLATE:
            points = np.array(oracle.point_ids or range(len(first_samples)), dtype=np.int64)
            keep = i < j if template.is_symmetric else points[i] != points[j]
            i, j = i[keep], j[keep]
        vector_indices, values = np.hstack([left[i, :2], right[j, :2]]), np.column_stack([left[i, 2], right[j, 2]])
        first_points = [sample.point for sample in first_samples]
        second_points = first_points if second_samples is first_samples else [s.point for s in second_samples]
        include_adjacent = template.point_count == 1 or not template.is_symmetric
        initial_mask = self._select_initial_pairs(first_points, second_points, i, j, include_adjacent)
        if subject.args and subject.sort == t.FUNCTION:  # a round's loss: adjacent queries, and the last one
            initial_mask &= (abs(i - j) <= 1) | (np.maximum(i, j) == len(first_points) - 1)
        arguments: tuple[list[tuple[Term, ...]], ...] = ([(x,) for x in first_points], [(y,) for y in second_points])
        if oracle.uses_subgradients:
            if fact not in _SUBGRADIENT_FACTS:
                raise UnsupportedProblem(f"the axiom {fact!r} has no form for subgradients")
            fact, arguments = _SUBGRADIENT_FACTS[fact], ([(g, x) for x, g in first_samples], arguments[1])
            if template.class_name != "convex":
                leading_arguments = (subject, *oracle.classes["convex"], *leading_arguments[1:])
        return ConstraintFamily(
            fact, leading_arguments, arguments[: template.point_count], first_samples, np.column_stack([i, j]),
            initial_mask, template, vector_indices, values,
        )  # fmt: skip

    def _select_initial_pairs(
        self, first_points: list[Term], second_points: list[Term], i: Indices, j: Indices, include_adjacent: bool
    ) -> NDArray[np.bool_]:
        """Select the pairs with adjacent indices, and those with an unindexed point such as a comparator."""
        times = [
            np.array([self._oracles.get_max_index(x) for x in points], dtype=np.int64)
            for points in (first_points, second_points)
        ]
        unindexed_masks = [(time == NO_INDEX) & (np.arange(len(time)) < MAX_UNINDEXED_POINTS) for time in times]
        if first_points is second_points:
            is_adjacent = abs(i - j) <= 1
        else:
            ranks = [np.searchsorted(np.unique(times[1]), time) for time in times]
            is_adjacent = abs(ranks[0][i] - ranks[1][j]) <= 1
        has_unindexed_point = (
            unindexed_masks[0][i] | unindexed_masks[1][j]
            if unindexed_masks[1].any()
            else (i == 0) & ~np.bool_(include_adjacent)
        )
        initial_mask: NDArray[np.bool_] = has_unindexed_point | (is_adjacent & include_adjacent)
        return initial_mask
