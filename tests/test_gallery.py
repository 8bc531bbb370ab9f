from pathlib import Path

import pytest

import dgproofs
from dgproofs.claims.reader import load_entries

GALLERY = Path(__file__).parents[1] / "docs" / "examples" / "gallery"


def test_gallery_claims_parse_and_name_their_source():
    claims = [claim for path in GALLERY.glob("*.toml") for claim in load_entries(path).values()]
    assert len({claim.id for claim in claims}) == 78
    assert all(claim.statement and claim.title and claim.source.startswith("PEPit ") for claim in claims)


@pytest.mark.parametrize(
    ("stem", "id", "expected"),
    [
        ("composite", "fista-rational", 1 / 19),
        ("nonconvex", "nonconvex-descent", 4 / 15),
        ("operators", "mann-constant", 9 / 64),
        ("stochastic", "sgd-interpolating", 1.69),
    ],
)
def test_gallery_bracket_matches_closed_form(tmp_path, stem, id, expected):
    result = dgproofs.prove(GALLERY / f"{stem}.toml", id, certificates=tmp_path, jobs=1)[id]
    assert result.ok, result.problem
    assert [float(result.lower), float(result.upper)] == pytest.approx([expected] * 2, rel=1e-4)
