import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from dgproofs.claims.certificate_store import BUNDLED_DIRECTORY, get_certificate_file_name, get_certificate_path
from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import PAPERS_DIRECTORY

UNSAFE_IDS = ["a", "A", "a.", "a.json", "../a", "/a", "a/b", "a\\b", "a-b", "a b", "", ".", "..", "con", "nul.x",
              "COM1",
           "-a", "é", "e\u0301", "a\n", "a\0", "x" * 500, "x" * 501, "a_T=1"]  # fmt: skip
SETTINGS = [{}, {"T": "1"}, {"t": "1"}, {"T": "1/2"}, {"T": "1-2"}, {"T": "1", "t": "1"}]


def is_portable_name(name):
    return re.fullmatch(r"\w[\w.=+-]{0,110}\.json|\+\w+\.json", name, re.ASCII) and not re.match(
        r"(con|nul|prn|aux|com\d|lpt\d)\.", name, re.IGNORECASE
    )


def test_file_names_are_portable_and_distinct_ignoring_case():
    names = [get_certificate_file_name(Claim(id, {}, overrides=settings)) for id in UNSAFE_IDS for settings in SETTINGS]
    assert all(map(is_portable_name, names))
    assert len({name.casefold() for name in names}) == len(names)


@given(st.text(), st.dictionaries(st.text(), st.text()))
def test_file_name_is_portable_for_any_id(id, settings):
    assert is_portable_name(get_certificate_file_name(Claim(id, {}, overrides=settings)))


def test_file_names_match_earlier_releases():
    assert get_certificate_file_name(Claim("dg.lemma4-step_1", {})) == "dg.lemma4-step_1.json"
    assert get_certificate_file_name(Claim("top", {}, overrides={"c": "1"})) == "top_c=1+3e04c713969e98ce998f.json"


def test_certificate_path_defaults_to_claim_file_directory():
    claim = Claim("c", {}, Path("notes/my.claims.toml"))
    assert get_certificate_path(claim) == Path("notes/certificates/my.claims/c.json")
    assert get_certificate_path(claim, Path("out")) == Path("out/my.claims/c.json")


def test_bundled_certificate_path_depends_on_writing():
    claim = Claim("c", {"naturals": ["T"]}, PAPERS_DIRECTORY / "paper.toml")
    assert get_certificate_path(claim) == BUNDLED_DIRECTORY / "paper/c.json"
    assert get_certificate_path(claim, for_writing=True) == Path("certificates/paper/c.json")
    assert get_certificate_path(claim.apply_settings({"T": "2"})).parent == Path("certificates/paper")
