"""Collect the query points of each function and set, and merge those that the equations make equal."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.rules import Cases, Fact, Have, Part, Product
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.gram_basis import GramBasis
from dgproofs.search.pep.grounding import Grounding
from dgproofs.search.pep.interval_bounds import ONE

NO_INDEX = -1


class Sample(NamedTuple):
    point: Term
    image: Term  # a subgradient there, or its projection


@dataclass
class Oracle:
    """A function or a set. Its lists are sorted by the largest index of their points."""

    subject: Term
    classes: dict[str, tuple[Term, ...]] = field(default_factory=dict)  # such as "smooth": (μ, L)
    queries: list[Term] = field(default_factory=list)  # the arguments of `grad` or `proj`
    evaluated_points: list[Term] = field(default_factory=list)  # the arguments of the function itself
    subgradients: list[Sample] = field(default_factory=list)  # from `subdiff` and `prox`
    members: list[Term] = field(default_factory=list)  # of a set
    samples: list[Sample] = field(default_factory=list)  # all of the above but `members`, once each
    point_ids: list[int] = field(default_factory=list)  # of a function's samples; equal for equal points

    @property
    def is_differentiable(self) -> bool:
        return any(CLASSES[name].is_differentiable for name in self.classes)

    @property
    def uses_subgradients(self) -> bool:
        return bool(self.subgradients)


class OracleRegistry:
    """Collects the oracles, and solves the vector equations that are assumed or implied by their classes."""

    def __init__(self, grounding: Grounding, space: GramBasis, identifies_subgradients: bool) -> None:
        self.equations: list[Term] = []  # between scalars at equal points
        self.has_identified_subgradients = False  # of a non-smooth function, at two equal points
        self._space, self._derivations, self._ring = space, grounding.derivations, grounding.ring
        self._grounding, self._identifies_subgradients = grounding, identifies_subgradients
        self._max_indices: dict[Term, int] = {}
        self._oracles_by_key: dict[int, Oracle] = {}
        self._collect_oracles()
        for formula in grounding.comparisons:
            if formula.op == "==" and formula.args[0].sort == t.VECTOR:
                space.add_equation(formula)
        self.oracles = list(self._oracles_by_key.values())
        for oracle in self.oracles:
            self._normalize_queries(oracle)
        self.map_calls = [term for term in grounding.atoms.values() if term.op == "var" and term.data.is_map]
        proximal_calls = [term for term in grounding.atoms.values() if term.op == "prox"]
        while any(
            [
                *map(self._merge_equal_calls, (self.map_calls, proximal_calls)),
                *map(self._merge_equal_queries, self.oracles),
            ]
        ):
            pass
        for oracle in self.oracles:
            oracle.members = sorted(
                {space.get_canonical_key(x): x for x in oracle.members}.values(), key=self.get_max_index
            )
            self._list_samples(oracle)

    def _collect_oracles(self) -> None:
        for formula in self._grounding.predicates:
            if formula.op == "in":
                self._get_oracle(formula.args[1], require_same_term=True).members.append(formula.args[0])
            elif formula.op in CLASSES:
                self._get_oracle(formula.args[0], require_same_term=True).classes[formula.op] = formula.args[1:]
            elif formula.op != "subgradient":
                raise UnsupportedProblem("an assumption says that a vector is outside a set or a subdifferential")
        for formula in self._grounding.predicates:
            if formula.op == "subgradient":
                gradient, f, point = formula.args
                self._get_oracle(f, require_same_term=True).subgradients.append(Sample(point, gradient))
        for term in self._grounding.atoms.values():
            if term.op in ("value", "grad", "proj"):
                oracle = self._get_oracle(term.args[0])
                (oracle.evaluated_points if term.op == "value" else oracle.queries).append(term.args[1])
            elif term.op == "prox":
                oracle = self._get_oracle(term.args[0])
                fact_terms = oracle.subject, *_get_curvature(oracle), *term.args[1:]
                gradient, _, point = self._grounding.instantiate_fact("proximal", *fact_terms).args
                oracle.subgradients.append(Sample(point, gradient))

    def _normalize_queries(self, oracle: Oracle) -> None:
        """Query a smooth function wherever it is used, and a set's projections as its members."""
        f = oracle.subject
        if oracle.is_differentiable:
            for point, gradient in oracle.subgradients:
                _get_curvature(oracle)
                fact_terms = f, *oracle.classes["smooth"], gradient, point
                self._space.add_equation(self._grounding.instantiate_fact("subgradient-smooth", *fact_terms))
            oracle.queries += [*oracle.evaluated_points, *[point for point, _ in oracle.subgradients]]
            oracle.evaluated_points, oracle.subgradients = [], []
        distinct_queries = {self._ring.get_canonical_id(x): x for x in oracle.queries}
        oracle.queries = sorted(distinct_queries.values(), key=self.get_max_index)
        for query in oracle.queries if f.sort == t.SET else ():
            self._derivations.add_step(Fact("projection", (f, query, query)))
            oracle.members.append(make_node("proj", f, query))

    def _list_samples(self, oracle: Oracle) -> None:
        """Fill `oracle.samples` and `oracle.point_ids`, and equate the function's values at equal points."""
        f, get_key = oracle.subject, self._space.get_canonical_key
        samples = [Sample(x, make_node("proj" if f.sort == t.SET else "grad", f, x)) for x in oracle.queries]
        if f.sort == t.SET:
            oracle.samples = samples
            return
        subgradients, representatives = oracle.subgradients, dict[object, Term]()
        for point in [*oracle.queries, *[x for x, _ in subgradients], *oracle.evaluated_points]:
            if (key := get_key(point)) not in representatives:
                representatives[key] = point
                if point not in oracle.queries and all(point is not x for x, _ in subgradients):
                    samples.append(Sample(point, make_node("grad", f, point)))
            elif self._ring.get_canonical_id(point) != self._ring.get_canonical_id(representatives[key]):
                self._derive_congruence(make_node("value", f, representatives[key]), make_node("value", f, point))
        for point, _ in samples if subgradients else ():
            self._grounding.instantiate_fact("gradient-subgradient", f, *_get_curvature(oracle), point)
        distinct_samples = {(get_key(x), get_key(g)): Sample(x, g) for x, g in [*samples, *subgradients]}
        oracle.samples = sorted(distinct_samples.values(), key=lambda sample: self.get_max_index(sample.point))
        point_ids = {key: i for i, key in enumerate(representatives)}
        oracle.point_ids = [point_ids[get_key(point)] for point, _ in oracle.samples]

    def get_max_index(self, term: Term) -> int:
        """Return the largest sequence index in `term`, or NO_INDEX."""
        if term not in self._max_indices:
            arguments = () if term.op in t.BINDERS else term.args[-1:] if term.op in ("grad", "value") else term.args
            indices = [
                self._grounding.evaluate_integer(a) if term.op == "var" and a.sort == t.INT else self.get_max_index(a)
                for a in arguments
            ]
            is_step = term.op == "prox" and max(indices) > NO_INDEX  # it is usually the next iterate
            self._max_indices[term] = max(indices, default=NO_INDEX) + is_step
        return self._max_indices[term]

    def is_quadratic(self, oracle: Oracle) -> bool:
        """Return whether μ = L for `oracle`."""
        curvature = oracle.classes.get("smooth")
        return curvature is not None and self._space.constants.decide_comparison(make_node("==", *curvature)) is True

    def _get_oracle(self, subject: Term, require_same_term: bool = False) -> Oracle:
        oracle = self._oracles_by_key.setdefault(self._ring.get_canonical_id(subject), Oracle(subject))
        if require_same_term and oracle.subject is not subject:
            raise UnsupportedProblem("a function or set is written with two different index terms")
        return oracle

    def _merge_equal_queries(self, oracle: Oracle) -> bool:
        """Merge the equal queries of `oracle`, and return whether that derived a new equation."""
        space, equation_count = self._space, len(self._space.equations)
        members = {space.get_canonical_key(member): member for member in oracle.members}
        distinct: dict[object, Term] = {}
        for point, canonical_key in [(point, space.get_canonical_key(point)) for point in oracle.queries]:
            if canonical_key in members:
                self._derive_fixed_point(oracle.subject, point, members[canonical_key])
            elif distinct.setdefault(canonical_key, point) is not point:
                if oracle.subject.sort == t.FUNCTION and not oracle.is_differentiable:
                    if not self._identifies_subgradients:
                        distinct[point] = point
                        continue
                    self.has_identified_subgradients = True
                for op in ("proj",) if oracle.subject.sort == t.SET else ("grad", "value"):
                    self._derive_congruence(
                        *[make_node(op, oracle.subject, x) for x in (distinct[canonical_key], point)]
                    )
        oracle.queries = list(distinct.values())
        for point in oracle.queries[1:] if self.is_quadratic(oracle) else ():
            self._derive_affine_gradient(oracle, oracle.queries[0], point)
        return len(space.equations) > equation_count

    def _merge_equal_calls(self, calls: list[Term]) -> bool:
        """Remove from `calls` each that equals another by congruence in its last argument; return whether any does."""
        distinct: dict[object, Term] = {}
        for call in calls:
            point = call.args[-1]
            key = (call.data, call.args[:-1], self._space.get_canonical_key(point) if point.sort == t.VECTOR else point)
            if distinct.setdefault(key, call) is not call:
                self._derive_congruence(distinct[key], call)
        has_merged, calls[:] = len(distinct) < len(calls), distinct.values()
        return has_merged

    def _derive_equation(self, equation: Term, parts: list[Part]) -> None:
        """Derive `equation` from `parts`, which sum to minus the squared distance of its two sides."""
        negation = Product((t.negate_formula(equation),), ONE)
        self._space.add_equation(
            self._derivations.add_step(Have(equation, (self._space.constants.complete_refutation([negation, *parts]),)))
        )

    def _derive_congruence(self, left: Term, right: Term) -> None:
        """Derive `left` == `right`, which differ only in a last argument that the equations make equal."""
        x, y = left.args[-1], right.args[-1]
        difference = t.make_difference(x, y)
        equality_proof = self._space.constants.complete_refutation(
            [Product((make_node("!=", x, y),), ONE), *self._space.build_equation_multiples(difference, difference)]
        )
        rule = self._derivations.add_step(Fact("congruence", (left, right)))
        equation = self._derivations.add_step(Cases(rule, ((equality_proof,), None)))
        (self._space.add_equation if left.sort == t.VECTOR else self.equations.append)(equation)

    def _derive_fixed_point(self, K: Term, x: Term, member: Term) -> None:
        """Derive proj(K, x) == x, where `x` equals `member`, a point of `K`."""
        image = make_node("proj", K, x)
        projection_inequality = Product((self._grounding.instantiate_fact("projection", K, x, member),), ONE)
        self._derive_equation(
            make_node("==", x, image),
            [
                projection_inequality,
                *self._space.build_equation_multiples(t.make_difference(x, member), t.make_difference(x, image)),
            ],
        )

    def _derive_affine_gradient(self, oracle: Oracle, x: Term, y: Term) -> None:
        """Derive ∇f(y) = ∇f(x) + μ(y − x) from μ = L."""
        f, (mu, L) = oracle.subject, oracle.classes["smooth"]
        equation = make_node(
            "==",
            make_node("grad", f, y),
            t.make_sum(make_node("grad", f, x), t.make_product(mu, t.make_difference(y, x))),
        )
        if equation not in self._derivations:
            self._derive_equation(
                equation, [Product((self._grounding.instantiate_fact("cocoercivity", f, mu, L, x, y),), 2 * ONE)]
            )


def _get_curvature(oracle: Oracle) -> tuple[Term, ...]:
    """Return the parameters of the class "convex" of `oracle`, which `prox` and `subdiff` need."""
    if "convex" not in oracle.classes:
        raise UnsupportedProblem("`prox` or `subdiff` is applied to a function that is not convex")
    return oracle.classes["convex"]
