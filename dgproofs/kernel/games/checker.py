"""Check a certificate of a game's constants by the theory that its statement's `loss` selects."""

from dgproofs.kernel.errors import require_true
from dgproofs.kernel.games.constants import (
    KIND,
    AnyGameStatement,
    GameConstants,
    check_game_constants,
    read_game_statement,
)
from dgproofs.kernel.games.logistic import check_logistic_constants, read_logistic_statement
from dgproofs.kernel.games.quartic import check_quartic_constants, read_quartic_statement
from dgproofs.kernel.json_reader import Document


def _get_loss(statement: object) -> object:
    return statement.get("loss") if isinstance(statement, dict) else None


def read_any_statement(statement: object) -> AnyGameStatement:
    """Read `statement`. One without a `loss` is about quadratics."""
    if _get_loss(statement) == "logistic":
        return read_logistic_statement(statement)
    return read_quartic_statement(statement) if _get_loss(statement) == "quartic" else read_game_statement(statement)


def check_constants_certificate(document: Document) -> GameConstants:
    """Return the constants that `document` establishes for the game that it states."""
    require_true(
        document.get("kind") == KIND, f"the certificate's kind is {document.get('kind')!r:.40}; expected {KIND}"
    )
    loss = _get_loss(document.get("statement"))
    if loss == "logistic":
        return check_logistic_constants(document)
    return check_quartic_constants(document) if loss == "quartic" else check_game_constants(document)
