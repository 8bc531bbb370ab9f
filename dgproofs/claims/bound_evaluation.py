"""Evaluate regret bounds from the bundled claims that prove them."""

from fractions import Fraction
from functools import cache

from dgproofs.algebra.rationals import convert_to_fmpq, convert_to_fraction
from dgproofs.claims.certificate_store import get_certificate_path, load_certificate
from dgproofs.claims.claims import Claim, add_error_location
from dgproofs.claims.reader import load_bundled_entries
from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Field
from dgproofs.kernel.syntax.statement import Statement


def evaluate_proved_bound(claim_id: str, /, **values: Fraction | int) -> tuple[Fraction, Fraction]:
    """Return a rational enclosure of the claim's `let.bound` at `values` of its reals and naturals.

    Raise BadInput if `values` violate a hypothesis over those names alone, and Rejected if the claim is not proved.
    """
    statement = load_proved_statement(claim_id)
    with add_error_location(f"claim {claim_id}"):
        value_by_symbol = {
            _get_parameter_symbol(statement, name, value): convert_to_fmpq(value) for name, value in values.items()
        }
        model = Model(Field(), 0, lambda symbol, _: value_by_symbol[symbol], {})
        bound = statement.parse_expression("let.bound", "bound", t.REAL)
        if missing_names := sorted(symbol.name for symbol in bound.symbols.difference(value_by_symbol)):
            raise BadInput(f"its bound needs a value for {', '.join(missing_names)}")
        try:
            for hypothesis in statement.hypotheses:
                if hypothesis.symbols <= value_by_symbol.keys() and model.evaluate_term(hypothesis) is not True:
                    raise BadInput(f"the values do not satisfy `{statement.format_term(hypothesis, 80)}`")
            lower_bound, upper_bound = model.field.compute_enclosure(model.evaluate_term(bound))
        except Rejected as error:
            raise BadInput(f"a term cannot be evaluated at these values ({error})") from None
    return convert_to_fraction(lower_bound), convert_to_fraction(upper_bound)


def _get_parameter_symbol(statement: Statement, name: str, value: Fraction | int) -> t.Symbol:
    symbol = statement.symbols.get(name)
    if symbol is None or symbol.arity or symbol.sort not in t.SCALARS:
        raise BadInput(f"{name} is not one of its reals or naturals")
    if symbol.sort == t.INT and value != int(value):
        raise BadInput(f"{name} is a natural, but is given {value}")
    return symbol


@cache
def load_proved_statement(claim_id: str) -> Statement:
    claim = load_bundled_entries().get(claim_id)
    if not isinstance(claim, Claim):
        raise BadInput(f"there is no bundled claim {claim_id!r:.80}")
    try:
        checked = load_certificate(claim, get_certificate_path(claim)).checked
    except Rejected as error:
        raise Rejected(f"claim {claim_id}: {error}") from None
    if checked.verdict != "proved" or checked.vacuous:
        raise Rejected(f"claim {claim_id}: its certificate proves no bound")
    return checked.statement
