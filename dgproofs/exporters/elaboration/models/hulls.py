"""Interpret each set of a witness as a convex hull: its membership, its projection and its diameter."""

from collections.abc import Callable
from functools import cmp_to_key, partial, reduce

from dgproofs.exporters.elaboration import connectives
from dgproofs.exporters.elaboration.classes import conjoin_each
from dgproofs.exporters.elaboration.congruence import convert_proof
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.models.values import WitnessValues
from dgproofs.exporters.elaboration.reflection import Rewrite
from dgproofs.exporters.ir import SPACE, Expression, apply, make_list
from dgproofs.exporters.library import Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.interpretations import ConvexHull
from dgproofs.kernel.terms import Term, make_node


class HullInterpreter:
    def __init__(self, context: ProofContext, values: WitnessValues) -> None:
        self._context, self._values = context, values

    def define_vertices(self, hull: ConvexHull) -> Expression:
        """Return the variable of the list of the vertices of `hull`."""
        scopes = self._context.scopes
        vertices = make_list(SPACE, self._context.translator.translate_terms(*self._get_vertices(hull)))
        return scopes.memoize_value(vertices, partial(scopes.add_binding, vertices, None, scopes.outermost, "vertices"))

    def prove_membership(self, formula: Term) -> Expression:
        """Prove `x in K` or its negation, according to whether the projection onto K fixes x."""
        is_member = formula.op != "not"
        point, region = (formula if is_member else formula.args[0]).args
        is_fixed = make_node("==" if is_member else "!=", make_node("proj", region, point), point)
        vertices = self.define_vertices(self._values.model.evaluate_term(region))
        arguments = self._context.translator.translate_term(point), self._context.strategy.prove_formula(is_fixed)
        return apply(Lemma.HULL_MEMBER if is_member else Lemma.HULL_OUTSIDE, SPACE, vertices, *arguments)

    def prove_interval_membership(self, formula: Term, residual: Term, proof: Expression) -> Expression:
        """Prove `x in K` or its negation, for an open x in dimension 1, from `proof` of its `residual`."""
        context, is_member = self._context, formula.op != "not"
        point, region = (formula if is_member else formula.args[0]).args
        apply_lemma, (x, low, high) = self._apply_interval_lemma(point, region)
        between = t.make_conjunction(make_node(">=", x, low), make_node("<=", x, high))
        premise = convert_proof(context, residual, between if is_member else t.negate_formula(between), proof)
        return apply(apply_lemma(Lemma.INTERVAL_MEMBER if is_member else Lemma.INTERVAL_OUTSIDE), premise)

    def build_mixture_formula(self, region: Term, point: Term) -> Term:
        """Build the formula that `point`, which may have loose variables, is a convex combination of the vertices."""
        vertices = self._get_vertices(self._values.model.evaluate_term(region))
        weights = [t.make_bound(i, t.REAL) for i in reversed(range(len(vertices)))]
        combination = t.make_sum(*map(t.make_product, weights, vertices))
        formula = t.make_conjunction(
            *[make_node(">=", weight, t.ZERO) for weight in weights],
            make_node("==", t.make_sum(*weights), t.ONE),
            make_node("==", t.shift_indices(point, len(weights)), combination),
        )
        return reduce(lambda body, _: t.make_quantifier("exists", t.REAL, body), weights, formula)

    def prove_from_mixture(self, formula: Term, proof: Expression) -> Expression:
        """Prove `x in K` from `proof` that x is a convex combination, or its negation from that of the opposite."""
        point, region = (formula.args[0] if formula.op == "not" else formula).args
        vertices = self.define_vertices(self._values.model.evaluate_term(region))
        arguments = SPACE, vertices, self._context.translator.translate_term(point)
        if formula.op != "not":
            return apply(Lemma.HULL_MIXTURE, *arguments, proof)
        _, negation, opposition = connectives.build_opposition(self._context, self.build_mixture_formula(region, point))
        return apply(Lemma.HULL_NO_MIXTURE, *arguments, negation, opposition, proof)

    def prove_diameter(self, formula: Term) -> Expression:
        hull, diameter = self._values.model.evaluate_term(formula.args[0]), formula.args[1]
        vertices, limit = self._get_vertices(hull), make_node("**", diameter, t.TWO)
        bounds = conjoin_each(
            conjoin_each(make_node("<=", t.make_sqnorm(t.make_difference(p, q)), limit) for q in vertices)
            for p in vertices
        )
        arguments = self.define_vertices(hull), self._context.translator.translate_term(diameter)
        return apply(Lemma.HULL_DIAMETER, SPACE, *arguments, self._context.strategy.prove_formula(bounds))

    def rewrite_projection(self, term: Term) -> Rewrite:
        """Rewrite proj(K, x) to the vertex p that satisfies the variational inequality at every vertex.

        An open x, which needs dimension 1, is clipped to the endpoints of K.
        """
        values, (region, point) = self._values, term.args
        if values.is_open(point):
            apply_lemma, (x, low, high) = self._apply_interval_lemma(point, region)
            clipped = make_node("min", make_node("max", x, low), high)
            return values.combine_basis([clipped]), apply_lemma(Lemma.INTERVAL_PROJ)
        hull, x = values.model.evaluate_term(region), values.define_point(values.model.evaluate_term(point))
        vertices, p = self._get_vertices(hull), values.define_point(values.model.evaluate_term(term))
        optimality = conjoin_each(
            make_node("<=", make_node("dot", t.make_difference(x, p), t.make_difference(q, p)), t.ZERO)
            for q in vertices
        )
        vertex_list = self.define_vertices(hull)
        is_member = apply(Lemma.HULL_VERTEX, SPACE, vertex_list, vertices.index(p))
        arguments = vertex_list, *self._context.translator.translate_terms(x, p), is_member
        return p, apply(Lemma.HULL_PROJ, SPACE, *arguments, self._context.strategy.prove_formula(optimality))

    def _get_vertices(self, hull: ConvexHull) -> list[Term]:
        return self._context.scopes.memoize_value(hull, lambda: list(map(self._values.define_point, hull.points)))

    def _apply_interval_lemma(self, point: Term, region: Term) -> tuple[Callable[[Lemma], Expression], list[Term]]:
        """Return a function that applies a lemma on intervals, and the coordinates of `point` and of the endpoints."""
        context, values = self._context, self._values
        hull, (e,) = values.model.evaluate_term(region), values.basis
        vertices, vertex_list = self._get_vertices(hull), self.define_vertices(hull)
        order = cmp_to_key(lambda i, j: values.model.field.compute_sign(hull.points[i][0] - hull.points[j][0]))
        endpoints = [select(range(len(vertices)), key=order) for select in (min, max)]
        x, low, high = (make_node("dot", e, vector) for vector in (point, *[vertices[i] for i in endpoints]))
        bounds = conjoin_each(
            t.make_conjunction(make_node("<=", low, q), make_node("<=", q, high))
            for q in (make_node("dot", e, vertex) for vertex in vertices)
        )
        arguments = [
            vertex_list,
            *context.translator.translate_terms(*[vertices[i] for i in endpoints], point),
            *[apply(Lemma.HULL_VERTEX, SPACE, vertex_list, i) for i in endpoints],
            context.strategy.prove_formula(bounds),
        ]
        return lambda lemma: apply(lemma, *arguments), [x, low, high]
