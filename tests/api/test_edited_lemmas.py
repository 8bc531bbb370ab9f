import pytest

from dgproofs import prove, verify

CLAIMS = """
[base]
reals = ["a[t]", "unused"]
naturals = ["T"]
goal = "sum(a[t]**2 for t in range(T)) >= 0"

[middle]
reals = ["a[t]", "unused"]
naturals = ["T"]
goal = "sum((a[t] + 1)**2 for t in range(T)) >= -1"
proof = [{ use = "base", with = { "a[t]" = "a[t] + 1" } }]

[top]
reals = ["a[t]", "unused"]
naturals = ["T"]
goal = "sum((a[t] + 1)**2 for t in range(T)) + sum((a[t] + 2)**2 for t in range(T)) >= -1"
proof = [HINTS]
"""
HINTS = ['{ use = "middle" }', '{ use = "base", with = { "a[t]" = "a[t] + 2" } }']


@pytest.mark.parametrize("hints", [HINTS, HINTS[::-1]])
def test_prove_combines_old_and_new_version_of_lemma(tmp_path, hints):
    path, text = tmp_path / "my.toml", CLAIMS.replace("HINTS", ", ".join(hints))
    path.write_text(text)
    assert prove(path, "base", "middle", jobs=1).ok
    path.write_text(text.replace(', "unused"', "", 1))
    run = prove(path, jobs=1)
    assert (run["top"].verdict, run["middle"].seconds) == ("proved", None)
    assert sorted(id.partition("~")[:2] for id, _ in verify(path)["top"].checked.lemmas) == [
        ("base", ""),
        ("base", "~"),
        ("middle", ""),
    ]
