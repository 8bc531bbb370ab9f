"""Seeded random claims. A statement's notation, the proof's terms and the kernel's values must all agree."""

import random
import re

from flint import fmpq

from dgproofs.exporters.coq.file import CoqFile
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim, ProvedLemma, build_negated_goal
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.proofs.rules import Clash, Combine, Fact, Have, Lemma, Product
from dgproofs.kernel.syntax.statement import read_statement
from tests.coq import assert_compiles, needs_coq

pytestmark = needs_coq

# Capitals are nonterminals: I is an integer, R a real, V a vector and P a formula. @ is a new bound variable.
LEAVES = {"I": ["n", "m", "0", "1", "2", "-3"], "R": ["a", "b", "1/2", "-2/3", "I"], "V": ["x", "y"], "P": ["R < R"]}
RANGE = "for @ in range(I, n)"
RULES = {
    "I": ["I + I", "I - I", "I*I", "-I", "I**2", "I**m", "max(I, I)", "min(I, I, I)", "abs(I)", "k[I]", "I if P else I",
          f"sum(I {RANGE})", f"max(I {RANGE})"],
    "R": ["R + R - R", "R - I", "R*R*R", "R/R", "-R", "R**3", "R**-1", "R**k[I]", "min(R, R)", "abs(R)", "r[I]", "f(V)",
          "R if P else R", "dot(V, V)", "sqnorm(V)", "norm(V)", "sqrt(R)", "log(R)", f"sum(R {RANGE})",
          f"min(R {RANGE})", "diff(a*a*n, a)"],
    "V": ["V + V", "V - V", "-V", "R*V", "R*V*I", "V/R", "grad(f, V)", "V if P else 0", f"sum(V {RANGE})", "v[I]"],
    "P": ["R <= R", "I > I", "R != R", "I == I", "V != V", "V == 0", "P and P", "P or P or P", "not P",
          f"all(P {RANGE})", f"any(P {RANGE})"],
}  # fmt: skip
SYMBOLS = {"reals": ["a", "b", "r[t]"], "naturals": ["n", "m", "k[t]"], "vectors": ["x", "y", "v[t]"]}
SYMBOLS["functions"] = {"f": {}}
VALUES = {"a": "-3/2", "b": 2, "n": 3, "m": 1, "x": [1, "1/2"], "y": [0, -1], "r": {"at": {}, "else": "t/2 - 1"},
          "k": {"at": {"1": 3}, "else": 2}, "v": {"at": {}, "else": ["t", 1]},
          "f": {"hessian": [[2, 1], [1, 1]], "linear": [0, 1], "constant": 0}}  # fmt: skip


def draw_expression(rng, sort, depth, bound=()):
    rule = rng.choice(RULES[sort] if depth > 0 else LEAVES[sort] + (list(bound) * 3 if sort == "I" else []))
    name = f"t{len(bound)}"
    inner_bound = (*bound, name) if "@" in rule else bound
    body, marker, limits = rule.partition("@")
    body = re.sub("[IRVP]", lambda m: draw_expression(rng, m[0], depth - rng.choice([1, 1, 2]), inner_bound), body)
    return f"({body}{marker and name}{re.sub('I', lambda _: draw_expression(rng, 'I', 0, bound), limits)})"


def draw_true_formulas(rng, count):
    base_statement = read_statement({**SYMBOLS, "goal": "a < b"})
    model, formulas = Witness(base_statement, {"dimension": 2, "values": VALUES}).model, []
    while len(formulas) < count:
        text = draw_expression(rng, "P", 4)
        try:
            formulas.append(
                text if model.evaluate_term(base_statement.parse_expression("a test", text)) else f"not {text}"
            )
        except Rejected:
            continue
    return formulas


def test_refutation_of_random_formulas_compiles(tmp_path, seed=0):
    statement = read_statement({**SYMBOLS, "assume": draw_true_formulas(random.Random(seed), 25), "goal": "a > b"})
    file = CoqFile()
    file.add_claim(CheckedClaim("random", statement, "refuted", witness={"dimension": 2, "values": VALUES}))
    assert_compiles(file.format_file(), tmp_path)


def test_lemma_unfold_and_normal_form_steps_compile_on_random_terms(tmp_path, seed=0):
    rng = random.Random(seed)
    base_statement = read_statement({**SYMBOLS, "goal": "a <= a"})

    def draw_term(sort, depth, *indices):
        return base_statement.parse_expression("a test", draw_expression(rng, sort, depth, indices), indices=indices)

    def build_trivial_proof(formula):
        return (Combine((Product((t.negate_formula(formula),), fmpq(1)),)),)

    lemmas, steps = {}, []
    for claim_id in "pqrstu":
        formula = f"{draw_expression(rng, 'R', 4)} <= {draw_expression(rng, 'R', 4)}"
        lemma = read_statement({**SYMBOLS, "assume": [draw_expression(rng, "P", 3), formula], "goal": formula})
        lemmas[claim_id] = ProvedLemma(lemma, (Clash(lemma.goal),), frozenset(), frozenset(), frozenset())
        values = {
            "a": draw_term("R", 1),
            "b": draw_term("I", 1),
            "r": draw_term("R", 1, "s"),
            "n": draw_term("I", 1),
            "m": draw_term("I", 0),
            "k": draw_term("I", 1, "s"),
            "x": draw_term("V", 1),
            "y": draw_term("V", 0),
            "v": draw_term("V", 1, "s"),
            "f": base_statement.parse_expression("a test", "f"),
        }
        steps.append(Lemma(claim_id, tuple(values.items())))
    padded_symbols = {
        base_statement.symbols[n]: base_statement.parse_expression("a test", f"{n} + m - m") for n in "an"
    }
    for sample in [draw_term("R", 3) for _ in range(12)]:
        equation = t.make_node("<=", sample, t.substitute_symbols(sample, padded_symbols))
        steps.append(Have(equation, build_trivial_proof(equation)))
        unfoldable = [p for p in t.list_subterms(sample) if not p.loose and p.op in ("if", "max", "min", "sum", "**")]
        steps += [Fact("unfold", (part,)) for part in unfoldable[:2]]
    proof = (*steps, *build_trivial_proof(base_statement.goal))
    ProofChecker(base_statement, {key: lemma.statement for key, lemma in lemmas.items()}).check_refutation(
        [*base_statement.hypotheses, build_negated_goal(base_statement)], proof
    )
    file = CoqFile()
    file.add_claim(CheckedClaim("random", base_statement, "proved", proof=proof, lemmas=tuple(lemmas.items())))
    assert_compiles(file.format_file(), tmp_path)
