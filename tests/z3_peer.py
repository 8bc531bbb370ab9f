"""Encode a claim for z3, the benchmark's baseline and the property tests' reference solver.

z3 has no inner-product spaces, so vectors get a fixed dimension: its `proved` is then weaker than ours. Functions and
sets become values at the points that occur, constrained by the class inequalities. z3 has no log or exp.
"""

from functools import cache, reduce
from itertools import combinations, permutations
from operator import add, eq, ge, gt, le, lt, mul, ne

import z3

from dgproofs.kernel import terms as t

COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}


class Unsupported(Exception):
    """The claim has an operator with no z3 encoding."""


def build_inner_product(u, v):
    return z3.Sum([a * b for a, b in zip(u, v, strict=True)])


def subtract_vectors(u, v):
    return [a - b for a, b in zip(u, v, strict=True)]


class Z3Encoding:
    def __init__(self, statement, dimension):
        self.dimension, self.facts = dimension, []
        self.translate_term = cache(self._translate_uncached)
        formulas = [*statement.hypotheses, t.negate_formula(statement.goal)]
        self.terms = t.list_subterms(t.make_term("and", formulas))
        self.members = [formula.args for formula in statement.hypotheses if formula.op == "in"]
        self.members += [(term, term.args[0]) for term in self.terms if term.op == "proj"]
        for formula in formulas:
            self.facts.append(
                self.translate_predicate(formula) if formula.op in t.PREDICATES else self.translate_term(formula)
            )

    def create_variable(self, sort):
        return [z3.FreshReal() for _ in range(self.dimension)] if sort == t.VECTOR else z3.FreshReal()

    def _translate_uncached(self, term):
        op, vector = term.op, term.sort == t.VECTOR
        is_ground_variable = op == "var" and term.sort != t.INT and all(index.op == "num" for index in term.args)
        if is_ground_variable or op in ("value", "grad", "proj"):
            return self.create_variable(term.sort)
        args = [self.translate_term(arg) for arg in term.args]
        match op:
            case "num":
                return z3.RealVal(str(term.data))
            case "zero":
                return [z3.RealVal(0)] * self.dimension
            case "+" | "-" | "*" | "/" | "**" if op != "**" or term.args[1].op == "num":
                columns = [arg if isinstance(arg, list) else [arg] * self.dimension for arg in args]
                rows = [
                    self.translate_arithmetic(term, row) for row in (zip(*columns, strict=True) if vector else [args])
                ]
                return rows if vector else rows[0]
            case "dot":
                return build_inner_product(*args)
            case "sqrt":
                root = z3.FreshReal()
                self.facts.append(z3.Implies(args[0] >= 0, z3.And(root >= 0, root * root == args[0])))
                return root
            case "max" | "min":
                return reduce(lambda a, b: z3.If(a >= b if op == "max" else a <= b, a, b), args)
            case "and" | "or":
                return (z3.And if op == "and" else z3.Or)(args)
            case "==" | "!=" if isinstance(args[0], list):
                return (z3.And if op == "==" else z3.Or)(list(map(COMPARISONS[op], *args)))
            case _ if op in COMPARISONS:
                return COMPARISONS[op](*args)
        raise Unsupported(op)

    @staticmethod
    def translate_arithmetic(term, args):
        if term.op == "**":
            return reduce(mul, [args[0]] * int(term.args[1].data), z3.RealVal(1))
        if term.op in ("+", "*"):
            return reduce(add if term.op == "+" else mul, args)
        return -args[0] if term.op == "-" else args[0] / args[1]

    def translate_predicate(self, formula):
        subject, constants = formula.args[0], [self.translate_term(c) for c in formula.args[1:] if c.sort != t.SET]
        arguments = dict.fromkeys(u.args[1] for u in self.terms if u.op in ("value", "grad") and u.args[0] is subject)
        points = [
            [
                self.translate_term(term)
                for term in (x, t.make_node("value", subject, x), t.make_node("grad", subject, x))
            ]
            for x in arguments
        ]
        facts = []
        for (x, fx, gx), (y, fy, gy) in permutations(points, 2):
            d, e = subtract_vectors(y, x), subtract_vectors(gy, gx)
            bregman_divergence = fy - fx - build_inner_product(gx, d)
            if formula.op == "convex":
                facts += [2 * bregman_divergence >= constants[0] * build_inner_product(d, d)]
            elif formula.op == "smooth":
                mu, L = constants
                lower_bound = (
                    build_inner_product(e, e) + mu * L * build_inner_product(d, d) - 2 * mu * build_inner_product(e, d)
                )
                facts += [
                    2 * bregman_divergence <= L * build_inner_product(d, d),
                    2 * (L - mu) * bregman_divergence >= lower_bound,
                ]
        if formula.op == "lipschitz":
            facts += [build_inner_product(g, g) <= constants[0] * constants[0] for _, _, g in points]
        if formula.op == "diameter":
            member_points = [self.translate_term(x) for x, K in self.members if K is subject]
            facts += [
                build_inner_product(d := subtract_vectors(x, y), d) <= constants[0] * constants[0]
                for x, y in combinations(member_points, 2)
            ]
        return z3.And(facts)

    def iter_projection_axioms(self):
        for (p, K), (u, L) in permutations(self.members, 2):
            if p.op == "proj" and K is L:
                x, p, u = map(self.translate_term, (p.args[1], p, u))
                yield build_inner_product(subtract_vectors(x, p), subtract_vectors(u, p)) <= 0


def compute_verdict(statement, seconds, dimension=3):
    """Return "proved", "refuted" or "unknown" for `statement` within `seconds`. Definedness is assumed."""
    try:
        encoding = Z3Encoding(statement, dimension)
    except Unsupported:
        return "unknown"
    solver = z3.Solver()
    solver.set(timeout=int(1000 * seconds))
    solver.add(*encoding.iter_projection_axioms(), *encoding.facts)
    return {"unsat": "proved", "sat": "refuted", "unknown": "unknown"}[str(solver.check())]
