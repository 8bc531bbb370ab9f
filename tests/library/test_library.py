"""The standard library and the worked proofs replay from their stored certificates."""

import pytest

import dgproofs
from dgproofs.claims.definitions import LIBRARY_DIRECTORY, load_definitions
from dgproofs.claims.reader import load_library_claims


@pytest.mark.parametrize("path", sorted(LIBRARY_DIRECTORY.glob("*.claims.toml")), ids=lambda path: path.name)
def test_library_file_verifies(path):
    assert dgproofs.verify(path).ok


@pytest.mark.parametrize("name", [name for name in load_definitions() if name.startswith("is_")])
def test_class_has_consequence_and_refuted_neighbour(name):
    users = [
        claim for claim in load_library_claims() if any(f"{name}(" in text for text in claim.table.get("assume", []))
    ]
    assert {claim.expect for claim in users} == {"proved", "refuted"}


def test_textbook_theorems_are_proved_with_examples(pytestconfig):
    claims = dgproofs.verify(pytestconfig.rootpath / "docs" / "examples" / "textbook-proofs.toml").to_json()["claims"]
    assert [(claim["verdict"], claim["vacuous"]) for claim in claims] == [("proved", False)] * 8
