import pytest
from flint import fmpq, fmpq_mat

from dgproofs.algebra.psd_factorization import compute_exact_ldl
from dgproofs.exporters.formulas.layout import Notation
from dgproofs.exporters.formulas.text import to_text
from dgproofs.exporters.prose.linear_combinations import CombinationWriter
from dgproofs.exporters.prose.multipliers import reduce_multiplier
from dgproofs.exporters.prose.scope import Scope
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import expand_part
from dgproofs.kernel.syntax.statement import read_statement

STATEMENT = read_statement({"reals": ["a", "b", "c"], "vectors": ["x", "y"], "goal": "a == a"})
NOTATION = Notation(STATEMENT, (), 400, 30)


def parse_term(text):
    return STATEMENT.parse_expression("it", text)


@pytest.mark.parametrize("rows", [[[2, -1, 0], [-1, 2, -1], [0, -1, 2]], [[0, 0, 0], [0, 1, 3], [0, 3, 9]]])
def test_squares_sum_to_quadratic_form(rows):
    ring, matrix = Ring(), fmpq_mat(rows)
    form = s.Gram((), (t.ONE, parse_term("a"), parse_term("a*b")), matrix, compute_exact_ldl(matrix))
    squares = CombinationWriter(Scope(NOTATION), (), fmpq(1)).normalize_addends([form])
    assert len(squares) == matrix.rank()
    assert combine_linearly((1, expand_part(ring, square)) for square in squares) == expand_part(ring, form)


@pytest.mark.parametrize(
    ("multiplier", "divisors", "text"),
    [
        ("1/(a + 1) + a/(a + 1) - 1", ["a + 1"], "0"),
        ("a*a*b/a", ["a"], "ab"),
        ("b/(1/a + 1)", ["1/a + 1", "a"], "ba/(a + 1)"),
        ("2*a*x/a - 2*y", ["a"], "2(x − y)"),
        ("a/a", [], "a/a"),
    ],
)
def test_multiplier_is_cancelled_only_by_known_divisors(multiplier, divisors, text):
    shown = to_text(NOTATION(reduce_multiplier(parse_term(multiplier), [parse_term(divisor) for divisor in divisors])))
    assert sorted(shown) == sorted(text)
