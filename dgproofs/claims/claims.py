"""Parse one claim: its statement table for the kernel, its metadata and its hints."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

from dgproofs.claims.cross_check_result import NAMED_CHECKS
from dgproofs.claims.definitions import expand_includes
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.parser import Parser
from dgproofs.kernel.syntax.source import read_source
from dgproofs.kernel.syntax.statement import STATEMENT_KEYS, Statement, read_statement
from dgproofs.kernel.terms import REAL, Term

HINT_KEYS = ("proof", "defined", "witness")
MAX_NESTING = 64
_METADATA_KEYS = ("title", "source", "expect", "within", "require_example", "cross_check")
_LIST_KEYS = ("reals", "naturals", "vectors", "assume")
_BRACKET_KEYS = ("maximize", "minimize")
_KEY_SYNONYMS = {
    "integers": "naturals", "hypotheses": "assume", "given": "assume", "conclusion": "goal", "claim": "goal",
    "variables": "reals", "vars": "reals", "name": "title", "description": "title", "import": "include",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Claim:
    id: str
    table: dict[str, Any]  # the statement, with white space collapsed
    file: Path | None = None
    title: str = ""
    source: str = ""
    expect: str = "proved"
    within: tuple[str, str] | None = None
    hints: dict[str, Any] = field(default_factory=dict)
    overrides: dict[str, str] = field(default_factory=dict)  # what `--set` has changed in the table
    require_example: bool = True  # whether a proof passes only with a checked example of the assumptions
    cross_check: str = ""  # a further check for `verify --cross-check`

    @property
    def location(self) -> str:
        return f"{self.file}: claim {self.id:.80}" if self.file else f"claim {self.id:.80}"

    @property
    def has_bracket(self) -> bool:
        """Whether its result is a lower and an upper bound, instead of a proof or a counterexample."""
        return any(key in self.table for key in _BRACKET_KEYS)

    @cached_property
    def statement(self) -> Statement:
        with add_error_location(self.location):
            statement = read_statement(self.table)
            self.parse_interval(statement)
        return statement

    def parse_interval(self, statement: Statement) -> tuple[Term | None, Term | None]:
        """Return the endpoints of `within` as terms of `statement`; None for an infinite one."""
        endpoints = zip(self.within or ("-inf", "inf"), ("-inf", "inf"), strict=True)
        lower_endpoint, upper_endpoint = (
            None if endpoint == infinity else statement.parse_expression("within", endpoint, REAL)
            for endpoint, infinity in endpoints
        )
        if free_names := sorted(
            symbol.name
            for endpoint in (lower_endpoint, upper_endpoint)
            if endpoint is not None
            for symbol in endpoint.symbols
        ):
            raise BadInput(
                f"within uses {free_names[0]}, which has no value; give one with --set {free_names[0]}=VALUE"
            )
        return lower_endpoint, upper_endpoint

    def apply_settings(self, settings: Mapping[str, str]) -> "Claim":
        """Return the claim with those of `settings` applied whose names it declares."""
        file_settings = self.table.get("set", {})
        overrides = {k: v for k, v in sorted(settings.items()) if self.has_variable(k) and file_settings.get(k) != v}
        return (
            replace(self, table={**self.table, "set": file_settings | overrides}, overrides=overrides)
            if overrides
            else self
        )

    def has_variable(self, name: str) -> bool:
        return any(name in self.table.get(key, ()) for key in ("reals", "naturals", "vectors"))


@contextmanager
def add_error_location(location: object) -> Iterator[None]:
    """Prefix the message of any BadInput raised in the block with `location`."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{location}: {error}") from None


def read_claim(id: str, raw_table: Mapping[str, Any], file: Path | None = None) -> Claim:
    """Build a claim from `raw_table`. Its expressions are parsed on the first access to `statement`."""
    with add_error_location(Claim(id, {}, file).location):
        require_known_keys(id, raw_table, (*STATEMENT_KEYS, "include", *_METADATA_KEYS, *HINT_KEYS))
        if "include" in raw_table:
            raw_table = {**raw_table, "let": expand_includes(raw_table["include"], raw_table.get("let", {}))}
        table = {
            key: normalize_value(raw_table[key], key)
            for key in STATEMENT_KEYS
            if raw_table.get(key, []) not in ([], {})
        }
        for key in _LIST_KEYS:
            if not isinstance(table.get(key, []), list):
                raise BadInput(f'{key} must be a list, as in {key} = ["…", "…"]')
        if "set" in table:
            if not isinstance(table["set"], dict):
                raise BadInput("set must be a table, as in set = { T = 5 }")
            table["set"] = {name: normalize_setting(name, value) for name, value in table["set"].items()}
        allowed_verdicts = ("bounded",) if Claim(id, table).has_bracket else ("proved", "refuted")
        expect = read_text_field(raw_table, "expect").lower() or allowed_verdicts[0]
        if expect not in allowed_verdicts:
            raise BadInput(f"expect must be {' or '.join(map(repr, allowed_verdicts))}, not {expect!r:.40}")
        hints = {key: normalize_value(raw_table[key], key) for key in HINT_KEYS if key in raw_table}
        title, source = read_text_field(raw_table, "title"), read_text_field(raw_table, "source")
        if not isinstance(require_example := raw_table.get("require_example", True), bool):
            raise BadInput("require_example must be true or false, without quotes")
        if (cross_check := read_text_field(raw_table, "cross_check")) not in ("", *NAMED_CHECKS):
            raise BadInput(f"cross_check is {cross_check!r:.40}; expected {' or '.join(map(repr, NAMED_CHECKS))}")
        return Claim(
            id, table, file, title, source, expect, _read_within(raw_table), hints, {}, require_example, cross_check
        )


def _read_within(raw_table: Mapping[str, Any]) -> tuple[str, str] | None:
    if "within" not in raw_table:
        return None
    if raw_table.keys().isdisjoint(_BRACKET_KEYS):
        raise BadInput("within belongs to a claim with `maximize` or `minimize`")
    match normalize_value(raw_table["within"], "within"):
        case [str(lower_endpoint), str(upper_endpoint)]:
            return lower_endpoint, upper_endpoint.removeprefix("+")
    raise BadInput("within must be two numbers, as in within = [4.99, 5.01]")


def normalize_setting(name: str, raw_value: object) -> str:
    """Normalize `raw_value` for `set`. A number is reduced to lowest terms, so 0.2 and 1/5 give one statement."""
    source = read_source(f"set.{name:.40}", normalize_value(raw_value, name))
    try:
        term = Parser({}).parse_source(source)
    except BadInput:  # it may use the claim's names, and is validated with the statement
        return source.text.decode()
    return str(term.data) if term.op == "num" and term.data.height_bits() < 1000 else source.text.decode()


def normalize_value(value: object, key: str, depth: int = 0) -> Any:
    """Return `value` with integers converted to strings and white space collapsed. `key` is for error messages."""
    if depth > MAX_NESTING:
        raise BadInput(f"{key} is nested more than {MAX_NESTING} deep")
    if isinstance(value, dict):
        return {name: normalize_value(element, key, depth + 1) for name, element in value.items()}
    if isinstance(value, list):
        return [normalize_value(element, key, depth + 1) for element in value]
    if isinstance(value, bool):
        return value
    if isinstance(value, str) or (isinstance(value, int) and value.bit_length() < 10_000):
        return " ".join(str(value).split())
    raise BadInput(f"{key} holds a value that is neither a number of at most 3,000 digits nor in quotes")


def read_text_field(table: Mapping[str, Any], key: str) -> str:
    """Return the optional string `table[key]`, with white space collapsed."""
    if not isinstance(value := table.get(key, ""), str):
        raise BadInput(f"{key} must be text in quotes")
    return " ".join(value.split())


def require_known_keys(id: str, table: Mapping[str, Any], known_keys: tuple[str, ...]) -> None:
    for key, value in table.items():
        if key in known_keys:
            continue
        close_matches = get_close_matches(_KEY_SYNONYMS.get(key.lower(), key.lower()[:40]), known_keys, 1, cutoff=0.7)
        advice = f"did you mean {close_matches[0]}?" if close_matches else f"the keys are {', '.join(known_keys)}"
        if not close_matches and isinstance(value, dict):
            advice = f'if it is part of a dotted id, quote that: ["{id:.40}.{key:.40}"]'
        raise BadInput(f"unknown key {key!r:.40}; {advice}")
