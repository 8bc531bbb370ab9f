"""The interpolation theorems that extend finitely many values of a map from vectors to vectors.

With d = x − y and e = F(x) − F(y), data that satisfy a‖d‖² + b⟨d, e⟩ + c‖e‖² ≥ 0 on each pair extend to a map that
satisfies it everywhere in two cases. If c < 0 and b² ≥ 4ac, then F + b/(2c)·id is Lipschitz (Kirszbraun). If c = 0
and b ≠ 0, then b·F + a·id is monotone (Debrunner and Flor). Data that satisfy two such inequalities need not extend.
"""

from itertools import combinations

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import require_true
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Number, charge_number
from dgproofs.kernel.models.interpretations import SampledMap, compute_inner_product, is_equal_vector, subtract_vectors
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.terms import Symbol, Term

_X, _Y = t.create_placeholders((t.VECTOR, t.VECTOR))
_NO_THEOREM = "no interpolation theorem extends a map's data under this assumption; expected the map as a term"


def satisfies_inequality(samples: SampledMap, a: Number, b: Number, c: Number) -> bool:
    """Return whether the data extend to a map with a‖d‖² + b⟨d, e⟩ + c‖e‖² ≥ 0."""
    compute_sign = samples.field.compute_sign
    is_lipschitz = compute_sign(c) < 0 and compute_sign(b * b - 4 * a * c) >= 0
    require_true(is_lipschitz or (compute_sign(c) == 0 and compute_sign(b) != 0), _NO_THEOREM)
    for (x, image_x), (y, image_y) in combinations(samples.data, 2):
        require_true(not is_equal_vector(samples.field, x, y), "a map of the witness has two samples at one point")
        d, e = subtract_vectors(x, y), subtract_vectors(image_x, image_y)
        products = (compute_inner_product(d, d), compute_inner_product(d, e), compute_inner_product(e, e))
        if compute_sign(compute_inner_product((a, b, c), products)) < 0:
            return False
    return True


def find_quantified_map(formula: Term) -> Symbol | None:
    """Return F if `formula` is an inequality for all vectors x and y that reads F(x) for the outer variable x."""
    if not all((part.op, part.data) == ("forall", t.VECTOR) for part in (formula, *formula.args[:1])):
        return None
    inequality = t.instantiate_body(formula.args[0].args[0], _Y, _X)
    parts = t.list_subterms(inequality) if inequality.op in (">=", "<=") else []
    return next((part.data for part in parts if part.op == "var" and part.args == (_X,)), None)


def compute_pair_coefficients(formula: Term, symbol: Symbol, model: Model) -> tuple[Number, Number, Number]:
    """Return a, b and c in `model`, for a `formula` in which `find_quantified_map` finds `symbol`."""
    inequality, ring = t.instantiate_body(formula.args[0].args[0], _Y, _X), Ring()
    vectors = (_X, _Y, t.make_variable(symbol, _X), t.make_variable(symbol, _Y))
    pairs = {
        t.make_node("dot", u, v): (min(i, j), max(i, j)) for i, u in enumerate(vectors) for j, v in enumerate(vectors)
    }
    coefficients = dict.fromkeys(pairs.values(), fmpq(0))
    larger, smaller = inequality.args[:: 1 if inequality.op == ">=" else -1]
    for monomial, coefficient in ring.normalize_term(t.make_difference(larger, smaller)).items():
        atoms = [ring.get_atom_term(atom) for atom in monomial]
        constants = [atom for atom in atoms if atom.symbols.isdisjoint((_X.data, _Y.data))]
        features = [atom for atom in atoms if atom not in constants]
        require_true(len(features) == 1 and features[0] in pairs, _NO_THEOREM)
        for constant in constants:
            coefficient = charge_number(coefficient * model.evaluate_term(constant))
        coefficients[pairs[features[0]]] += coefficient
    a, b, c = coefficients[0, 0], coefficients[0, 2], coefficients[2, 2]
    expected = {(1, 1): a, (0, 1): -2 * a, (1, 3): b, (0, 3): -b, (1, 2): -b, (3, 3): c, (2, 3): -2 * c}
    require_true(all(model.field.compute_sign(coefficients[k] - v) == 0 for k, v in expected.items()), _NO_THEOREM)
    return a, b, c
