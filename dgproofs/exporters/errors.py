"""The error for a certificate that cannot be exported."""

from collections.abc import Mapping
from typing import TypeVar

Key = TypeVar("Key")
Entry = TypeVar("Entry")


class UnsupportedExport(Exception):
    """The kernel accepts the certificate, but the exporter cannot translate it."""


def get_entry(table: Mapping[Key, Entry], key: Key, description: str) -> Entry:
    """Return `table[key]`, or raise UnsupportedExport. `description` says what the table maps `key` to."""
    try:
        return table[key]
    except KeyError:
        raise UnsupportedExport(f"no {description} is defined for {key!r}") from None
