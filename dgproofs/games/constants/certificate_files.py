"""Store certificates of a game's constants without replacing one by a less precise one."""

from pathlib import Path

from flint import fmpq

from dgproofs.io.files import format_json
from dgproofs.io.output import OutputKind, build_json_signature, write_output
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.games.checker import check_constants_certificate, read_any_statement
from dgproofs.kernel.games.constants import CONSTANT_KEYS, KIND
from dgproofs.kernel.json_reader import FORMAT, Document, parse_rational, read_document
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.numerics.worker_process import call_in_worker

MAX_IN_PROCESS_BYTES = 2**21
"""Checking a larger certificate may spend seconds in one FLINT call, which Ctrl-C does not interrupt."""


def _get_widths(document: Document) -> dict[str | fmpq, fmpq]:
    """Return the width of each enclosure, by the constant's name or the one-shot game's α."""
    entries = {name: document[name] for name in CONSTANT_KEYS if (document.get(name) or {}).get("upper") is not None}
    entries |= {parse_rational(entry["alpha"]): entry for entry in document.get("one_shot", ())}
    return {key: parse_rational(entry["upper"]) - parse_rational(entry["lower"]) for key, entry in entries.items()}


def _check_stored_widths(new_data: bytes, stored_data: bytes) -> dict[str | fmpq, fmpq]:
    """Return the widths in `stored_data`, or {} unless it is a valid certificate of the game in `new_data`."""
    try:
        stored = read_document(stored_data)
        if read_any_statement(stored.get("statement")) != read_any_statement(read_document(new_data)["statement"]):
            return {}
        check_constants_certificate(stored)
    except (BadInput, Rejected):
        return {}
    return _get_widths(stored)


def _compare_widths(new_data: bytes, stored_data: bytes) -> int:
    """Return how many more enclosures are wider in `new_data` than are narrower."""
    old_widths, new_widths = _check_stored_widths(new_data, stored_data), _get_widths(read_document(new_data))
    differences = (new_widths[key] - old_widths[key] for key in old_widths.keys() & new_widths.keys())
    return sum((difference > 0) - (difference < 0) for difference in differences)


def _is_less_precise(new_data: bytes, stored_data: bytes) -> bool:
    if len(stored_data) > MAX_IN_PROCESS_BYTES:
        return call_in_worker(NO_DEADLINE, _compare_widths, new_data, stored_data) > 0
    return _compare_widths(new_data, stored_data) > 0


CONSTANTS_CERTIFICATE = OutputKind(
    "a certificate of a game's constants", build_json_signature(format=FORMAT, kind=KIND), _is_less_precise
)


def write_constants_certificate(path: Path, document: Document) -> bool:
    """Write `document` to `path`. Return False if a more precise certificate of the same game is kept instead.

    The kept certificate gains the one-shot games that only `document` has, so it covers every reported value.
    """
    text = format_json(document)
    read_document(text.encode())  # raises if the certificate is too large for `check`
    if write_output(path, text, CONSTANTS_CERTIFICATE):
        return True
    stored = read_document(path.read_bytes())
    stored_keys = _get_widths(stored)
    if additions := [
        entry for entry in document.get("one_shot", ()) if parse_rational(entry["alpha"]) not in stored_keys
    ]:
        write_constants_certificate(path, {**stored, "one_shot": stored["one_shot"] + additions})
    return False
