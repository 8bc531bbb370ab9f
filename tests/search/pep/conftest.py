import json
import tomllib
from pathlib import Path

import pytest

from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.syntax.statement import STATEMENT_KEYS
from dgproofs.search.portfolio import search_claim
from dgproofs.search.workers.messages import SearchTask

EXAMPLES = tomllib.loads((Path(__file__).parents[3] / "docs/examples/worst-cases.toml").read_text())


@pytest.fixture
def claim_builder():
    """A function that builds the statement of a table, or of a bundled example by its id, with `settings`."""

    def build_claim(source, **settings):
        table = {key: value for key, value in EXAMPLES.get(str(source), source).items() if key in STATEMENT_KEYS}
        return table | {"set": {name: str(value) for name, value in (table.get("set", {}) | settings).items()}}

    return build_claim


@pytest.fixture
def claim_runner(claim_builder):
    """A function that returns the kernel's result for the search's last certificate, and the search's note."""

    def run_search(source, timeout_seconds=60, **settings):
        *_, outcome = search_claim(
            SearchTask("claim", claim_builder(source, **settings), timeout_seconds=timeout_seconds)
        )
        return outcome.certificate and check_claim(json.loads(json.dumps(outcome.certificate))), outcome.note

    return run_search


@pytest.fixture
def bracket_checker(claim_runner):
    """A function that asserts that both bounds are checked, are close, and contain `expected`."""

    def check_bracket(source, expected, tolerance=1e-12, **settings):
        checked, note = claim_runner(source, **settings)
        assert checked is not None and checked.verdict == "bounded", note
        assert float(checked.lower) - tolerance <= expected <= float(checked.upper) + tolerance
        assert float(checked.upper - checked.lower) <= 1e-4 * abs(expected)
        return checked

    return check_bracket
