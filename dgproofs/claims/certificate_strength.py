"""Compare and merge certificates of one statement, so that a weaker one never replaces a stronger one."""

from math import inf
from typing import Any

from dgproofs.algebra.rationals import convert_to_fraction
from dgproofs.claims.certificate_store import Certificate
from dgproofs.io.output import OutputKind, build_json_signature
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import FORMAT, Document, parse_rational, read_document


def merge_certificates(stored: Certificate, new: Certificate) -> Certificate:
    """Return the stronger certificate, or `new` on a tie. Two brackets with one better bound each are combined."""
    if stored.checked.note or not _has_stronger_part(stored.document, new.document):
        return new
    if not _has_stronger_part(new.document, stored.document):
        return stored
    lower_source, upper_source = sorted((stored.document, new.document), key=_get_strength, reverse=True)
    document = upper_source | {
        key: lower_source[key] for key in ("lower", "example", "at_lower") if key in lower_source
    }
    try:
        return Certificate(document, check_claim(document))
    except (BadInput, Rejected):  # together, the two parts can exceed a resource limit
        return stored


def _get_strength(document: Document) -> tuple[Any, Any]:
    """Return what `document` claims as a pair that is ordered componentwise; larger is stronger."""
    if "contradiction" in document:
        return inf, inf
    if "lower" not in document and "upper" not in document:
        return int("example" in document or "counterexample" in document), 0
    lower_bound = convert_to_fraction(parse_rational(document["lower"])) if "lower" in document else -inf
    upper_bound = convert_to_fraction(parse_rational(document["upper"])) if "upper" in document else inf
    return lower_bound, -upper_bound


def _has_stronger_part(document: Document, other: Document) -> bool:
    return any(left > right for left, right in zip(_get_strength(document), _get_strength(other), strict=True))


def _is_weaker(new_data: bytes, existing_data: bytes) -> bool:
    try:
        new, existing = read_document(new_data), read_document(existing_data)
        if existing.get("statement") != new["statement"] or not _has_stronger_part(existing, new):
            return False
        return not check_claim(existing).note
    except (BadInput, Rejected):
        return False


CLAIM_CERTIFICATE = OutputKind("a claim certificate", build_json_signature(format=FORMAT, kind="claim"), _is_weaker)
