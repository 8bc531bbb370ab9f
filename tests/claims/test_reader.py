import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dgproofs
from dgproofs import BadInput
from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import MAX_CLAIM_FILE_BYTES, parse_claim_file, read_claim_file
from tests.claim_project import BOUNDED_CLAIM, PROVED_CLAIM


def build_goal_claim(text):
    return f'[c]\nreals = ["eta"]\nvectors = ["x"]\ngoal = {json.dumps(text)}\n'


MALFORMED = {
    "misspelt name": (build_goal_claim("etta >= 0"), "claim c: goal, column 1", "did you mean eta?"),
    "vector and real": (build_goal_claim("norm(x + eta) >= 0"), "claim c: goal, column 6", "cannot be added"),
    "one equals sign": (build_goal_claim("eta = eta"), "claim c: goal, column 5", "write =="),
    "python call": (
        build_goal_claim("__import__('os').mkdir('made') > 0"),
        "claim c: goal",
        "not part of the claim language",
    ),
    "tower": (build_goal_claim("9**9**9 > 0"), "claim c: goal", "limit"),
    "deep expression": (build_goal_claim("(" * 10_000 + "eta" + ")" * 10_000 + " > 0"), "claim c: goal", "nested"),
    "deep list": ("[c]\nreals = " + "[" * 10_000 + "]" * 10_000, "nested too deeply"),
    "deep hint": (build_goal_claim("1 > 0") + "proof = " + "[" * 100 + "]" * 100, "claim c: proof is nested"),
    "deep key": ("[c]\n" + "a." * 10_000 + "a = 1", "dotted key"),
    "deep inline key": ("[c]\nlet = {" + '"a b".' * 10_000 + "a = 1}", "dotted key"),
    "truncated": (PROVED_CLAIM[:40], "not valid TOML"),
    "duplicate key": (build_goal_claim("1 > 0") + 'goal = "2 > 0"\n', "line 5", "given twice"),
    "duplicate id": (PROVED_CLAIM + PROVED_CLAIM, "means", "only once"),
    "unquoted": ("[c]\ngoal = x > 0", "line 2", "quotes"),
    "misspelt key": (
        build_goal_claim("1 > 0") + 'asume = ["eta > 0"]',
        "claim c: unknown key 'asume'",
        "did you mean assume?",
    ),
    "upper-case key": ('[c]\nGoal = "1 > 0"', "did you mean goal?"),
    "unquoted dotted id": ('[dg.lemma]\ngoal = "1 > 0"', '["dg.lemma"]'),
    "no table": ('goal = "1 > 0"', "outside any claim"),
    "certificate": ('{"format": "dgproofs-certificate"}', "dgproofs check"),
    "pasted space": ('[c]\ngoal =\xa0"1 > 0"', "line 2, column 7", "no-break space"),
    "empty": ("# nothing\n", "holds no claim"),
    "no goal": ('[c]\nreals = ["x"]', "claim c", "either `goal` or `maximize`"),
    "bare assumption": (build_goal_claim("1 > 0") + 'assume = "eta > 0"', "assume must be a list"),
    "expect": (build_goal_claim("1 > 0") + 'expect = "unknown"', "'proved' or 'refuted'"),
    "within a goal": (build_goal_claim("1 > 0") + "within = [0, 1]", "belongs to a claim with `maximize`"),
    "one end": (BOUNDED_CLAIM + "within = [1]", "two numbers"),
    "open name": (BOUNDED_CLAIM + 'within = [0, "x"]', "--set x=VALUE"),
    "set": (build_goal_claim("1 > 0") + "set = 3", "set must be a table"),
    "date": (build_goal_claim("1 > 0") + "let.a = 2020-01-01", "let holds a value"),
    "long number": (build_goal_claim("1 > 0") + "let.a = 0x" + "f" * 5000, "let holds a value"),
    "title": (build_goal_claim("1 > 0") + "title = 3", "title must be text"),
    "status": ('[f]\nstatus = "true"', "finding f: status must be one of"),
    "status of a claim": (build_goal_claim("1 > 0") + 'status = "holds"', "write `expect`"),
    "citation": ('[f]\nstatus = "cited"', "needs source"),
    "backing": (PROVED_CLAIM + '[f]\nstatus = "holds"\nclaims = ["mean"]', "no claim 'mean'", "did you mean means?"),
    "backing itself": ('[f]\nstatus = "holds"\nclaims = ["f"]', "no claim 'f'"),
    "bare backing": ('[f]\nstatus = "holds"\nclaims = "f"', "claims must be a list"),
    "breaks": ('[f]\nstatus = "false"\nbreaks = ["g"]', "no finding 'g'"),
    "large": (PROVED_CLAIM + "#" * MAX_CLAIM_FILE_BYTES, "limit of 1 MiB"),
}


@pytest.mark.parametrize("command", [dgproofs.verify, dgproofs.prove])
@pytest.mark.parametrize("name", MALFORMED)
def test_reader_reports_location_and_cause_in_one_line(project, name, command):
    text, *parts = MALFORMED[name]
    path = project.write_file(text)
    with pytest.raises(BadInput) as caught:
        command(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message and len(message) < len(str(path)) + 300
    assert [part for part in parts if part not in message] == []
    assert list(project.directory.iterdir()) == [path]


def test_reader_accepts_bom_and_crlf(tmp_path):
    text = '[c]\nreals = ["a"]\ngoal = """\na**2\n  >= 0\n"""\n'
    (tmp_path / "c.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_claim_file(tmp_path / "c.toml")["c"].table == {"reals": ["a"], "goal": "a**2 >= 0"}


def test_reader_rejects_utf16(tmp_path):
    (tmp_path / "c.toml").write_text(PROVED_CLAIM, encoding="utf-16")
    with pytest.raises(BadInput, match="save the file as UTF-8"):
        read_claim_file(tmp_path / "c.toml")


def test_reader_keeps_decimals_exact():
    text = '[c]\nreals = ["a"]\nfunctions.f = { mu = 0.1, L = 2 }\nset.a = 0.1\ngoal = "10*a == 1"\nwitness.z = [1e-3]'
    claim = parse_claim_file(text, Path("c.toml"))["c"]
    assert claim.table["functions"] == {"f": {"mu": "0.1", "L": "2"}}
    assert claim.table["set"] == {"a": "1/10"}
    assert claim.hints == {"witness": {"z": ["1e-3"]}}


KEYS = ["reals", "naturals", "vectors", "functions", "sets", "let", "define", "assume", "goal", "maximize", "set",
        "within", "expect", "status", "claims", "title", "proof"]  # fmt: skip
ATOMS = st.sampled_from(['"x"', '"x[t]"', '"x > 0"', '"holds"', '""', "1", "0.5", "true", "nan", "2020-01-01"])
VALUES = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda values: f"[{', '.join(values)}]")
        | st.builds("{{ {} = {} }}".format, st.sampled_from(["x", "mu", '"x[t]"']), inner)
    ),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_reader_accepts_or_rejects_any_value_type(changes):
    table = {"reals": '["x"]', "goal": '"x > 0"'} | changes
    try:
        (entry,) = parse_claim_file("[c]\n" + "\n".join(map(" = ".join, table.items())), Path("c.toml")).values()
        assert isinstance(entry, Claim) and entry.statement.goal is not None
    except BadInput as error:
        assert str(error).startswith(("c.toml: claim c: ", "c.toml: finding c: "))
