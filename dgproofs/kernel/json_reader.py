"""Read certificate JSON strictly: bounded size, exact numbers, no floats and no duplicate keys."""

import json
import re
from typing import Any, NoReturn

from flint import fmpq, fmpz

from dgproofs.kernel.errors import BadInput, require_true
from dgproofs.kernel.resource_limits import reserve_stack_frames

FORMAT = "dgproofs-certificate"
VERSION = 1
MAX_BYTES = 64 * 2**20
MAX_CONTAINERS = 2_000_000
MAX_VALUES = 5_000_000
MAX_DIGITS = 100_000

Document = dict[str, Any]

RATIONAL_PATTERN = re.compile(r"(-?[0-9]+)(?:/([0-9]+))?")


def create_document(kind: str, **content: Any) -> Document:
    """Return a certificate of `kind` with `content`, in the current format."""
    return {"format": FORMAT, "version": VERSION, "kind": kind, **content}


def read_document(data: bytes) -> Document:
    """Decode the certificate in `data`, and check its format and version."""
    if len(data) > MAX_BYTES or data.count(b"[") + data.count(b"{") > MAX_CONTAINERS or data.count(b",") > MAX_VALUES:
        raise BadInput(
            f"a certificate may have {MAX_BYTES >> 20} MiB, {MAX_CONTAINERS:,} lists and objects"
            f" and {MAX_VALUES:,} values"
        )
    try:
        with reserve_stack_frames():
            document = json.loads(
                data, object_pairs_hook=_build_unique_table, parse_float=_reject_float, parse_constant=_reject_float
            )
    except RecursionError:
        raise BadInput("the JSON is nested too deeply") from None
    except ValueError as error:
        raise BadInput(f"not valid certificate JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BadInput(f'not a certificate: "format" is not "{FORMAT}"')
    version = document.get("version")
    if type(version) is not int or version != VERSION:
        raise BadInput(f"unknown certificate version {version!r:.40}; this release reads version {VERSION}")
    return document


def _build_unique_table(pairs: list[tuple[str, Any]]) -> Document:
    table: Document = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"duplicate key {key!r:.40}")
        table[key] = value
    return table


def _reject_float(text: str) -> NoReturn:
    raise ValueError(f'{text:.40} is not exact; write a rational as a string such as "1/3"')


def parse_rational(value: object) -> fmpq:
    """Parse `value`, which is a JSON integer or a string "p" or "p/q"."""
    if type(value) is int:
        return fmpq(value)
    match = RATIONAL_PATTERN.fullmatch(value) if isinstance(value, str) and len(value) <= MAX_DIGITS else None
    denominator = fmpz(match[2] or "1") if match else 0
    if match is None or denominator == 0:
        raise BadInput(f"{value!r:.40} is not a rational of at most {MAX_DIGITS:,} digits")
    return fmpq(fmpz(match[1]), denominator)


def require_index(value: object, size: int, description: str) -> int:
    """Return `value` if it is a JSON integer from 0 to `size` − 1."""
    if type(value) is not int:
        raise BadInput(f"{description} must be an integer, not {value!r:.40}")
    require_true(0 <= value < size, f"{description} is {value!r:.40}, but only {size} exist, indexed from 0")
    return value


def require_list(value: object, description: str, length: int | None = None) -> list[Any]:
    """Return `value` if it is a JSON list, with `length` entries if that is given."""
    if not isinstance(value, list) or length not in (None, len(value)):
        raise BadInput(f"{description} must be a list" + (f" of {length} entries" if length is not None else ""))
    return value


def require_table(
    value: object, description: str, required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> Document:
    """Return `value` if it is a JSON object with all `required` keys and otherwise only `optional` ones."""
    if not isinstance(value, dict):
        raise BadInput(f"{description} must be a table")
    for key in required:
        if key not in value:
            raise BadInput(f"{description} lacks the key {key!r}")
    known_keys = {*required, *optional}
    for key in value:
        if key not in known_keys:
            raise BadInput(
                f"{description} has the unknown key {key!r:.40}; it takes {', '.join(required + optional):.200}"
            )
    return value
