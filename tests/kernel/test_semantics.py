"""On random expressions, the parser, the printer, normal forms and obligations agree with Python's own reading."""

from math import prod
from random import Random

import pytest
import sympy
from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.syntax.definedness import ConditionCollector, build_domain_conditions
from dgproofs.kernel.syntax.printer import format_term
from tests.certificates import CertificateBuilder, evaluate_or_none
from tests.random_claims import DECLARATIONS, SAMPLE_MULTIPLIER, Assignment, generate_expression

BUILDER = CertificateBuilder(**DECLARATIONS, goal="x > 0")


def iter_samples(kinds, seed):
    """Yield a term, its text, a model, and the value that Python gives the text in that model."""
    random = Random(seed)
    for _ in range(400 * SAMPLE_MULTIPLIER):
        text, point = generate_expression(random, random.choice(kinds)), Assignment.draw_assignment(random)
        yield BUILDER(text), text, point.build_model(BUILDER.statement), point.evaluate_in_python(text)


def test_evaluator_agrees_with_python():
    undefined_count = 0
    for term, text, model, expected in iter_samples("RVP", 1):
        assert evaluate_or_none(model, term) == expected, text
        undefined_count += expected is None
    assert 0.05 < undefined_count / (400 * SAMPLE_MULTIPLIER) < 0.5


def test_printer_round_trip_preserves_value():
    for term, text, model, expected in iter_samples("RVP", 2):
        assert evaluate_or_none(model, BUILDER(format_term(term, 10**5))) == expected, text


def test_negation_has_opposite_value():
    for term, text, model, expected in iter_samples("P", 3):
        assert evaluate_or_none(model, t.negate_formula(term)) == (None if expected is None else not expected), text


def test_obligations_imply_definedness():
    for term, text, model, expected in iter_samples("RVP", 4):
        if expected is None:
            assert False in [
                evaluate_or_none(model, condition)
                for condition in ConditionCollector(build_domain_conditions).collect_conditions(term)
            ], text


def test_normal_form_preserves_value():
    ring = Ring()  # shared, to expose atoms that are wrongly identified across samples
    defined_count = compared_count = 0
    for term, text, model, expected in iter_samples("RV", 5):
        parts = [
            t.make_product(t.make_number(c), *map(ring.get_atom_term, monomial))
            for monomial, c in ring.normalize_term(term).items()
        ]
        if expected is not None:
            defined_count += 1
            # An atom's representative can come from an earlier sample, and can have an undefined operand that cancels.
            if (actual := evaluate_or_none(model, t.make_sum(t.get_zero_like(term), *parts))) is not None:
                assert actual == expected, text
                compared_count += 1
    assert defined_count > 200 * SAMPLE_MULTIPLIER
    assert compared_count >= 0.95 * defined_count


def test_clear_denominator_multiplies_by_power_of_divisor():
    ring, model = Ring(), Assignment(2, 5, 0, 0).build_model(BUILDER.statement)
    term = BUILDER("x/(y - x)/(y - x) + 1/(2*y - y - x) + y")
    cleared = ring.clear_denominator(ring.normalize_term(term), BUILDER("y - x"))
    values = [
        c * prod(model.evaluate_term(ring.get_atom_term(atom)) for atom in monomial) for monomial, c in cleared.items()
    ]
    assert sum(values) == model.evaluate_term(term) * 3**2
    assert all(ring.get_atom_term(atom).op == "var" for monomial in cleared for atom in monomial)


def test_set_is_equivalent_to_assignment():
    fixed = CertificateBuilder(**DECLARATIONS, goal="x > 0", set={"n": "2", "x": "y - 1"})
    random = Random(6)
    for _ in range(200 * SAMPLE_MULTIPLIER):
        text, point = generate_expression(random, "P"), Assignment.draw_assignment(random)
        point = Assignment(point.y - 1, point.y, 2, point.t)
        assert evaluate_or_none(point.build_model(BUILDER.statement), fixed(text)) == point.evaluate_in_python(text), (
            text
        )


@pytest.mark.parametrize(
    "text",
    ["x**3*y - x/(1 + x*y)", "-sqrt(1 + x*x)*log(x + y)", "exp(-x*y)/x**2", "x**0 + x**-2", "diff(exp(x*x*y), x)"],
)
def test_derivative_agrees_with_sympy(text):
    x, y = sympy.symbols("x y")
    expected = float(sympy.diff(sympy.sympify(text), x).subs({x: 2, y: 5}))
    model = Assignment(2, 5, 0, 0).build_model(BUILDER.statement)
    low, _ = model.field.compute_enclosure(model.evaluate_term(BUILDER(f"diff({text}, x)")))
    assert float(low) == pytest.approx(expected, rel=1e-12)


def test_derivative_distributes_over_sums_branches_and_inner_products():
    term = BUILDER("diff(sum(sqnorm(x**2*v[t]) if y > 0 else 0 for t in range(n)), x)")
    assert Assignment(2, 5, 3, 0).build_model(BUILDER.statement).evaluate_term(term) == 4 * 2**3 * fmpq(1 + 1 + 5)


@pytest.mark.parametrize(("settings", "printed"), [({}, "diff(x*y, x)"), ({"y": "x"}, "1*x"), ({"x": "3"}, "1*y")])
def test_printer_expands_derivative_changed_by_substitution(settings, printed):
    assert format_term(CertificateBuilder(**DECLARATIONS, goal="x > 0", set=settings)("diff(x*y, x)")) == printed


def test_printer_expands_derivative_at_non_smooth_term():
    term = t.substitute_symbols(BUILDER("diff(x*y, x)"), {BUILDER("y").data: BUILDER("abs(x)")})
    assert format_term(term) == "1*abs(x)"


def test_printer_truncates_at_limit():
    term = BUILDER("x")
    for _ in range(150):
        term = t.make_sum(term, term)
    assert len(format_term(term, 500)) == 501
