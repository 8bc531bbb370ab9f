import tomllib
from pathlib import Path

import pytest

from tests.proof_search import decide_claim

CLAIMS = {
    id: {key: value for key, value in table.items() if key not in ("title", "source", "expect")}
    for name in ("reports.toml", "variants.toml")
    for id, table in tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8")).items()
}


@pytest.mark.parametrize("id", CLAIMS)
def test_claim_is_proved_without_hints(id):
    checked, note = decide_claim(**CLAIMS[id])
    assert checked is not None and checked.verdict == "proved", note


@pytest.mark.parametrize(
    "table",
    [
        {"goal": "exp(1) > 2.71828182845904523537"},
        {"goal": "301994*log(2) < 190537*log(3)"},
        {"naturals": ["n"], "goal": "sum(1/k**2 for k in range(1, n + 1)) <= 3/2"},
    ],
)
def test_near_miss_is_refuted(table):
    assert decide_claim(**table)[0].verdict == "refuted"
