"""Enumeration of SOS bases by increasing degree: products of inequalities, and monomials for their multipliers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from dgproofs.algebra.groebner import TruncatedGroebnerBasis
from dgproofs.algebra.polynomials import (
    Weights,
    collect_atoms,
    compute_max_weighted_degree,
    compute_weighted_degree,
    make_monomial,
)
from dgproofs.kernel.polynomials import UNIT, Monomial, Poly, get_constant_value
from dgproofs.search.sos.problem import SosBlock, SosProblem
from dgproofs.search.sos.symmetry import find_scaling_symmetries, find_sign_symmetries

MAX_DEGREE_INCREASE = 6  # above the degree of the goal
MAX_MONOMIALS = 2000
MAX_PRODUCTS = 400
MAX_GRADES = 4  # of the goal's multiplier, at one degree

Grade = tuple[int, ...]  # the weight under each scaling


@dataclass(frozen=True)
class Bidegree:
    """The degree in the parameters, and the degree in the vectors and the reals that occur like inner products."""

    parameters: int
    vectors: int

    def __add__(self, other: "Bidegree") -> "Bidegree":
        return Bidegree(self.parameters + other.parameters, self.vectors + other.vectors)

    def is_within(self, bound: "Bidegree") -> bool:
        return self.parameters <= bound.parameters and self.vectors <= bound.vectors


@dataclass(frozen=True)
class GradedProduct:
    """A product of inequalities, or the square of a monomial."""

    members: tuple[int, ...]
    degree: Bidegree
    grade: Grade


def _add_grades(left: Grade, right: Grade, sign: int = 1) -> Grade:
    return tuple(a + sign * b for a, b in zip(left, right, strict=True))


class BasisEnumerator:
    def __init__(self, problem: SosProblem, weights: Weights, ideal: TruncatedGroebnerBasis) -> None:
        self._problem, self._ring, self._ideal, self._weights = problem, problem.ring, ideal, weights
        self._parameter_weights = {unknown: int(w == 0) for unknown, w in weights.items()}
        self._scalings, self._reflections = find_scaling_symmetries(problem), find_sign_symmetries(problem)
        self._unit_product = self._build_graded_product((), UNIT)
        self._goal = self._build_graded_product((problem.goal_index,), problem.inequalities[problem.goal_index])
        self._factors = [
            self._build_graded_product((i,), poly)
            for i, poly in enumerate(problem.inequalities)
            if i != problem.goal_index and ((value := get_constant_value(poly)) is None or value < 0)
        ]
        self._supports = [collect_atoms(self._ring, poly) for poly in problem.inequalities]

    def __iter__(self) -> Iterator[list[SosBlock]]:
        has_linear_unknowns = any(self._weights.values())
        min_degree = Bidegree(self._goal.degree.parameters, max(self._goal.degree.vectors, 2 * has_linear_unknowns))
        cliques, max_factor_degree = (
            self._find_sparsity_cliques(),
            max((factor.degree.parameters for factor in self._factors), default=0),
        )
        # The positive part need not come from the goal, and then it has the grade of 1 or of a strict inequality.
        grades = [
            graded_product.grade
            for graded_product in (self._unit_product, *self._factors)
            if self._problem.strict_indices.issuperset(graded_product.members)
        ]
        anchor_grades = [grade for grade in dict.fromkeys(grades) if grade != self._goal.grade][:MAX_GRADES]
        for level in range(MAX_DEGREE_INCREASE + 1 + max(0, max_factor_degree - min_degree.parameters - 2)):
            for squares in range(min(level // 2, 3) + 1 if has_linear_unknowns else 1):
                extra = Bidegree(level - 2 * squares, 2 * squares)
                bound = min_degree + extra
                roots, products = self._enumerate_monomial_squares(bound), self._enumerate_products(bound)
                simple_products = [product for product in products if self._is_simple_product(product)]
                if not roots:
                    continue
                for multiplier in dict.fromkeys([self._unit_product.degree, extra]):
                    for grade, goal_blocks in self._select_goal_multipliers(products, roots, multiplier):
                        if len(cliques) > 1 and multiplier == self._unit_product.degree:
                            yield goal_blocks + self._build_blocks(simple_products, roots, bound, grade, cliques)
                        if len(products) > max(24, 2 * len(simple_products)):
                            yield goal_blocks + self._build_blocks(simple_products, roots, bound, grade)
                        yield goal_blocks + self._build_blocks(products, roots, bound, grade)
                for grade in (
                    anchor_grades if level <= 2 or self._problem.goal_index not in self._problem.strict_indices else ()
                ):
                    goal_blocks = self._build_goal_blocks(
                        products, roots, extra, _add_grades(grade, self._goal.grade, -1)
                    )
                    yield goal_blocks + self._build_blocks(products, roots, bound, grade)

    def _build_graded_product(self, members: tuple[int, ...], poly: Poly) -> GradedProduct:
        reduced = [self._ideal.reduce_polynomial(poly)]
        degree = Bidegree(
            *[
                compute_max_weighted_degree(self._ring, weights, reduced)
                for weights in (self._parameter_weights, self._weights)
            ]
        )
        return GradedProduct(
            members,
            degree,
            tuple(compute_max_weighted_degree(self._ring, scaling, [poly]) for scaling in self._scalings),
        )

    def _is_simple_product(self, product: GradedProduct) -> bool:
        """Return whether `product` has one factor, or two that share their unknowns or involve vectors."""
        supports = [self._supports[i] for i in product.members]
        return len(supports) < 2 or (len(supports) == 2 and (supports[0] == supports[1] or product.degree.vectors > 0))

    def _enumerate_products(self, bound: Bidegree) -> list[GradedProduct]:
        """Return the products within `bound` of up to k distinct inequalities, for the largest k allowed."""
        products, frontier = [self._unit_product], [self._unit_product]
        while frontier:
            frontier = [
                GradedProduct(product.members + factor.members, degree, _add_grades(product.grade, factor.grade))
                for product in frontier
                for factor in self._factors
                if factor.members > product.members[-1:] and (degree := product.degree + factor.degree).is_within(bound)
            ]
            if len(products) > 1 and len(products) + len(frontier) > MAX_PRODUCTS:
                simple_products = list(filter(self._is_simple_product, frontier))
                return products + simple_products if len(simple_products) <= MAX_PRODUCTS else products
            products += frontier
        return products

    def _enumerate_monomial_squares(self, bound: Bidegree) -> dict[Grade, list[GradedProduct]]:
        """Return the squares of real and vector monomials within `bound`, by grade; none above MAX_MONOMIALS."""
        squares = {}
        for atom in self._problem.atoms:
            sizes = [
                2 * compute_weighted_degree(self._ring, w, (atom,))
                for w in (self._parameter_weights, self._weights, *self._scalings)
            ]
            squares[atom] = GradedProduct((atom,), Bidegree(*sizes[:2]), tuple(sizes[2:]))
        monomial_squares = [self._unit_product]
        for root in monomial_squares:
            for atom, square in squares.items():
                members, degree = (*root.members, atom), root.degree + square.degree
                is_ordered = not root.members or atom >= max(root.members[-1], 1)
                if is_ordered and degree.is_within(bound) and self._ideal.is_standard(members):
                    monomial_squares.append(GradedProduct(members, degree, _add_grades(root.grade, square.grade)))
            if len(monomial_squares) > MAX_MONOMIALS:
                return {}
        graded: dict[Grade, list[GradedProduct]] = {}
        for root in monomial_squares:
            graded.setdefault(root.grade, []).append(root)
        return graded

    def _select_goal_multipliers(
        self, products: list[GradedProduct], roots: dict[Grade, list[GradedProduct]], bound: Bidegree
    ) -> list[tuple[Grade, list[SosBlock]]]:
        """Return the goal's multiplier blocks for the MAX_GRADES grades with the largest bases that attain `bound`."""
        usable = [product for product in products if product.degree.is_within(bound)]
        grades = dict.fromkeys(
            _add_grades(product.grade, grade)
            for product in usable
            for grade, squares in roots.items()
            if any(product.degree + root.degree == bound for root in squares)
        )
        candidates = [
            (_add_grades(grade, self._goal.grade), self._build_goal_blocks(usable, roots, bound, grade))
            for grade in grades
        ]
        return sorted(candidates, key=lambda pair: -sum(len(block.basis) for block in pair[1]))[:MAX_GRADES]

    def _build_goal_blocks(
        self, products: list[GradedProduct], roots: dict[Grade, list[GradedProduct]], bound: Bidegree, grade: Grade
    ) -> list[SosBlock]:
        blocks = self._build_blocks(products, roots, bound, grade)
        return [SosBlock((self._problem.goal_index, *block.factors), block.basis) for block in blocks]

    def _build_blocks(
        self,
        products: list[GradedProduct],
        roots: dict[Grade, list[GradedProduct]],
        bound: Bidegree,
        grade: Grade,
        cliques: list[set[int]] | None = None,
    ) -> list[SosBlock]:
        blocks = []
        for product in products:
            matching_roots = roots.get(_add_grades(grade, product.grade, -1), [])
            monomials = [root.members for root in matching_roots if (product.degree + root.degree).is_within(bound)]
            support = set[int]().union(*[self._supports[i] for i in product.members])
            positive = () in monomials and self._problem.strict_indices.issuperset(product.members)
            bases: list[tuple[Monomial, ...]] = [((),)] if positive else []
            for clique in cliques or [set(self._problem.atoms)]:
                if support <= clique:
                    bases += self._partition_by_sign_symmetry(
                        [monomial for monomial in monomials if clique.issuperset(monomial)]
                    )
            blocks += [
                SosBlock(product.members, tuple(make_monomial(*m) for m in basis)) for basis in dict.fromkeys(bases)
            ]
        return blocks

    def _partition_by_sign_symmetry(self, monomials: list[Monomial]) -> list[tuple[Monomial, ...]]:
        classes: dict[tuple[int, ...], list[Monomial]] = {}
        for monomial in monomials:
            signs = [compute_weighted_degree(self._ring, reflection, monomial) % 2 for reflection in self._reflections]
            classes.setdefault((min(monomial, default=0) < 0, *signs), []).append(monomial)
        return [tuple(members) for members in classes.values()]

    def _find_sparsity_cliques(self) -> list[set[int]]:
        """Return the maximal cliques of a chordal extension of the correlative sparsity graph of the reals."""
        problem = self._problem
        if len(problem.atoms) < 5 or problem.atoms[0] < 0:
            return []
        import networkx as nx  # only larger problems pay for the import

        others = [collect_atoms(self._ring, poly) for i, poly in enumerate(problem.polys) if i != problem.goal_index]
        graph = nx.empty_graph(problem.atoms)
        for group in (*map(set, problem.inequalities[problem.goal_index]), *others):
            graph.add_edges_from(combinations(sorted(group), 2))
        bags = [set(bag) for bag in nx.approximation.treewidth_min_degree(graph)[1]]
        return sorted((bag for bag in bags if not any(bag < other for other in bags)), key=sorted)
