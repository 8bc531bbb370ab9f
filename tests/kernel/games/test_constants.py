import copy
import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest

from dgproofs import BadInput, Rejected
from dgproofs.games import families
from dgproofs.games.constants.certify import build_constants_certificate
from dgproofs.games.instances import GraphInstance
from dgproofs.kernel.games.constants import CONSTANT_KEYS, Enclosure, check_game_constants, format_exact_number

PATH = GraphInstance(vertices=(0, 1, 2), edges=((0, 1), (1, 2)), alpha=5, lower=2, upper=2, stable_set=(0, 2))
INSTANCES = {
    "q": families.instance_q(),
    "space": families.quadratic(2, 1),
    "ball": replace(families.quadratic(2, 1), radius="1/20"),
    "simplex": PATH,
}


@pytest.fixture(scope="module")
def certificates():
    return {
        name: json.loads(json.dumps(build_constants_certificate(instance, 6))) for name, instance in INSTANCES.items()
    }


def replace_entry(document, path, value):
    document = inner = copy.deepcopy(document)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return document


def iter_leaves(node, path=()):
    if not isinstance(node, dict | list):
        yield path, node
        return
    for key in node if isinstance(node, dict) else range(len(node)):
        yield from iter_leaves(node[key], (*path, key))


def test_instance_q_is_certified_exactly(certificates):
    checked = check_game_constants(certificates["q"])
    assert checked.describe() == (
        "2 environments in dimension 1: sigma_min = 1, sigma_max = 1, g = 1, theorem1_constant = 0.0625,"
        " critical_alpha = ∞"
    )
    assert checked.to_json()["critical_alpha"] == {"lower": None, "upper": None}


@pytest.mark.parametrize("name", INSTANCES)
def test_mutated_certificate_never_yields_wrong_enclosure(certificates, name):
    document = certificates[name]
    expected = check_game_constants(document)
    rejected_count = 0
    for path, old in iter_leaves({key: document[key] for key in (*CONSTANT_KEYS, "one_shot")}):
        number = Fraction(old or 0)
        for new in (str(number + 1), str(number - Fraction(1, 50)), str(-number - 3), None, [], 0.5):
            try:
                checked = check_game_constants(replace_entry(document, path, new))
            except (BadInput, Rejected):
                rejected_count += 1
                continue
            pairs = [(getattr(checked, key), getattr(expected, key)) for key in CONSTANT_KEYS]
            games = zip(checked.one_shot, expected.one_shot, strict=True)
            pairs += [(a.value, b.value) for a, b in games if a.alpha == b.alpha]
            assert all(a == b or (a.lower <= b.upper and b.lower <= a.upper) for a, b in pairs), (path, new)
    assert rejected_count > 150


@pytest.mark.parametrize("name", ["space", "ball", "simplex"])
@pytest.mark.parametrize("key", [*[(name,) for name in CONSTANT_KEYS], ("one_shot", 0)])
@pytest.mark.parametrize("shift", [Fraction(1, 10**5), Fraction(-1, 10**5)])
def test_checker_rejects_shifted_enclosure(certificates, name, key, shift):
    document = claim = copy.deepcopy(certificates[name])
    for step in key:
        claim = claim[step]
    claim.update({side: str(Fraction(claim[side]) * (1 + shift)) for side in ("lower", "upper")})
    with pytest.raises(Rejected):
        check_game_constants(document)


def test_checker_rejects_changed_statement(certificates):
    for path, old in iter_leaves(certificates["space"]["statement"]["environments"][0]):
        other = replace_entry(certificates["space"], ("statement", "environments", 0, *path), str(Fraction(old) + 9))
        with pytest.raises(Rejected):
            check_game_constants(other)


@pytest.mark.parametrize(
    ("name", "path", "value", "cause"),
    [
        ("q", ("kind",), "claim", "kind"),
        ("q", ("statement", "environments"), [], "needs an environment"),
        ("q", ("statement", "environments", 0, "linear"), [0] * 501, "dimension from 1 to 500"),
        ("space", ("statement", "environments", 0, "hessian", 0, 1), "9", "not symmetric"),
        ("q", ("statement", "domain"), "cube", "must be a table"),
        ("q", ("statement", "domain"), {"radius": "0"}, "radius is not positive"),
        ("q", ("sigma_min", "lower"), "0", "not shown to be positive"),
        ("q", ("sigma_max", "lower"), "-1", "not shown to be positive"),
        ("q", ("sigma_min", "lower"), "2", "lower bound above"),
        ("q", ("sigma_min", "vector"), ["0"], "vector does not bound"),
        ("q", ("sigma_min", "environment"), -1, "only 2 exist"),
        ("q", ("sigma_min", "psd"), [{"weights": [], "columns": []}], "list of 2"),
        ("q", ("g", "lower"), "-1", "negative"),
        ("space", ("critical_alpha",), None, "infinite only if"),
        ("q", ("one_shot", 0, "alpha"), "-1/2", "negative α"),
        ("q", ("g", "saddle", "weights"), ["3/2", "-1/2"], "non-negative with sum 1"),
        ("q", ("g", "saddle", "weights"), ["1", "1"], "non-negative with sum 1"),
        ("q", ("g", "saddle", "multiplier"), "1", "only a ball"),
        ("q", ("g", "saddle", "curvature"), "0", "curvature is not positive"),
        ("q", ("g", "saddle", "curvature"), "3", "diagonally dominant"),
        ("q", ("g", "saddle", "point"), ["1/2"], "more tightly than shown"),
        ("ball", ("g", "saddle", "multiplier"), "-1", "multiplier is negative"),
        ("ball", ("g", "saddle", "point"), ["1", "0"], "outside the ball"),
        ("simplex", ("g", "saddle", "point"), ["0", "0", "0"], "outside the simplex"),
    ],
)
def test_checker_enforces_side_condition(certificates, name, path, value, cause):
    with pytest.raises((BadInput, Rejected), match=cause):
        check_game_constants(replace_entry(certificates[name], path, value))


@pytest.mark.parametrize(("radius", "holds"), [("1", True), ("99/100", False)])
def test_theorem1_applies_only_on_large_enough_ball(radius, holds):
    assert (
        check_game_constants(build_constants_certificate(replace(INSTANCES["q"], radius=radius), 6)).theorem1_applies
        is holds
    )


def test_number_formatting_is_exact_or_rounded_outward():
    assert [format_exact_number(Fraction(*pair)) for pair in ((1, 16), (-1, 3), (0, 1), (10**30, 1))] == [
        *("0.0625", "-1/3", "0", str(10**30))
    ]
    assert Enclosure(Fraction(-1, 3), Fraction(1, 3)).describe(2) == "in [-0.34, 0.34]"


def test_checking_loads_no_numerical_library():
    code = (
        "import sys, dgproofs.kernel.games.constants, dgproofs.games.constants.statement;"
        "sys.exit(bool({'numpy', 'mpmath', 'cvxpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
