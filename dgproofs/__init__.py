"""Exact, replayable certificates for claims in online learning and optimisation.

Names are imported on first use, so that replaying a certificate never loads a solver.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dgproofs.api.check import check as check
    from dgproofs.api.constants import constants as constants
    from dgproofs.api.explain import explain as explain
    from dgproofs.api.export import export as export
    from dgproofs.api.generate import generate as generate
    from dgproofs.api.library import search_library as search_library
    from dgproofs.api.play import play as play
    from dgproofs.api.prove import prove as prove
    from dgproofs.api.prove_claim import prove_claim as prove_claim
    from dgproofs.api.reduce import reduce as reduce
    from dgproofs.api.report import report as report
    from dgproofs.api.score import score as score
    from dgproofs.api.sweep import sweep as sweep
    from dgproofs.api.tabulate import tabulate as tabulate
    from dgproofs.api.verify import verify as verify
    from dgproofs.claims.results import ClaimResult as ClaimResult
    from dgproofs.claims.results import Verification as Verification
    from dgproofs.kernel.errors import BadInput as BadInput
    from dgproofs.kernel.errors import Rejected as Rejected

_HOMES = {
    "BadInput": "dgproofs.kernel.errors",
    "ClaimResult": "dgproofs.claims.results",
    "Rejected": "dgproofs.kernel.errors",
    "Verification": "dgproofs.claims.results",
    "check": "dgproofs.api.check",
    "constants": "dgproofs.api.constants",
    "explain": "dgproofs.api.explain",
    "export": "dgproofs.api.export",
    "generate": "dgproofs.api.generate",
    "play": "dgproofs.api.play",
    "prove": "dgproofs.api.prove",
    "prove_claim": "dgproofs.api.prove_claim",
    "reduce": "dgproofs.api.reduce",
    "report": "dgproofs.api.report",
    "score": "dgproofs.api.score",
    "search_library": "dgproofs.api.library",
    "sweep": "dgproofs.api.sweep",
    "tabulate": "dgproofs.api.tabulate",
    "verify": "dgproofs.api.verify",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dgproofs' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
