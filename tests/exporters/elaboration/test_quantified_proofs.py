"""Explicit proofs with maps, quantifiers, definitions, coordinates, expectations and subgradients."""

from flint import fmpq

from dgproofs.exporters.coq.file import CoqFile
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim, ProvedLemma, build_negated_goal
from dgproofs.kernel.proofs.checker import ProofChecker, build_conclusion
from dgproofs.kernel.proofs.rules import Clash, Combine, Define, Fact, Have, Instance, Lemma, Obtain, Product
from dgproofs.kernel.syntax.statement import read_statement
from tests.coq import assert_compiles, needs_coq

pytestmark = needs_coq

STATEMENT = read_statement(
    {
        "reals": ["a", "mu", "L", "X", "Y[t]"],
        "naturals": ["n", "T", "N"],
        "vectors": ["x", "y", "g[t]"],
        "functions": {"f": {"mu": "mu", "L": "L"}, "h": {"lipschitz": "2"}, "q": {"L": "L", "convex": False}, "r": {}},
        "sets": {"K[t]": {}},
        "maps": {"F(real)": "real", "G[t](vector, integer)": "vector", "k(real)": "integer"},
        "random": ["X", "Y", "g", "N", "K", "r"],
        "assume": [
            "all(F(z)*z >= max(z, k(z)) for z in Reals)",
            "any(all(G[n](u, 1) == v for v in Vectors) for u in Vectors)",
            "any(E(X, n) > z for z in Reals)",
        ],
        "goal": "a <= a",
    }
)
UNIVERSAL, EXISTENTIAL, RANDOM = STATEMENT.hypotheses[-3:]
OUTCOME = t.make_variable(t.Symbol("w", t.OUTCOME))
FACTS = [
    ("subgradient-inequality", "f", "mu", "x", "y", "x + y"),
    ("subgradient-inequality", "r", "0", "g[n]", "y", "x"),
    ("gradient-subgradient", "h", "0", "x"),
    ("subgradient-introduction", "h", "y", "x"),
    ("subgradient-smooth", "f", "n", "L", "x", "y"),
    ("subgradient-lipschitz", "h", "0", "2", "x", "y"),
    ("proximal", "h", "0", "n", "x"),
    ("nonconvex-upper", "q", "L", "x", "y"),
    ("nonconvex-lower", "q", "1", "x", "y"),
    ("nonconvex-interpolation", "q", "T", "x", "y"),
    ("projection", "K[n]", "x", "g[T]"),
    ("orthonormal", "n", "0"),
    ("parseval", "g[n] - x"),
    ("expectation-linear", "E(X, n)", "E(Y[T], n)", "X"),
    ("expectation-linear", "E(N)", "E(1 if X > 0 else 0)", "2"),
    ("expectation-linear", "E(g[0], n)", "E(g[1], n)", "-1"),
    ("expectation-monotone", "E(X, n)", "a"),
    ("expectation-monotone", "E(N, 1)", "0"),
    ("expectation-dot", "E(g[n], n)", "g[T]"),
    ("expectation-tower", "n", "E(N, T)"),
    ("expectation-tower", "0", "E(g[n], T)"),
    ("unfold", "prod(Y[s] for s in range(T))"),
    ("unfold", "prod(s + 1 for s in range(T))"),
    ("congruence", "E(X, n)", "E(N, T)"),
    ("congruence", "E(g[0], n)", "E(g[1], n)"),
    ("congruence", "G[n](x, 1)", "G[T](y, n)"),
    ("congruence", "k(n)", "k(a)"),
    ("congruence", "prox(h, 1, x)", "prox(h, a, y)"),
    ("congruence", "x in subdiff(h, y)", "y in subdiff(h, x)"),
    ("congruence", "basis(n)", "basis(dimension - 1)"),
    ("congruence", "prod(Y[s] for s in range(T))", "prod(s for s in range(n))"),
]


def read_term(text, **options):
    return STATEMENT.parse_expression("a test", text, **options or {"outcome": OUTCOME})


def prove_by_normal_forms(formula):
    return Have(formula, (Combine((Product((t.negate_formula(formula),), fmpq(1)),)),))


def list_steps_at_outcome(*steps):
    """Return a proof, by `steps`, of a formula whose negation provides OUTCOME."""
    formula = t.make_quantifier("forall", t.OUTCOME, STATEMENT.goal)
    conclusion = prove_by_normal_forms(STATEMENT.goal), Clash(STATEMENT.goal)
    return [Have(formula, (Obtain(t.negate_formula(formula), "w"), *steps, *conclusion))]


def compile_proof(directory, steps, lemmas=()):
    proof = (*steps, *prove_by_normal_forms(STATEMENT.goal).proof)
    checker = ProofChecker(STATEMENT, {claim_id: lemma.statement for claim_id, lemma in lemmas})
    checker.check_refutation([*STATEMENT.hypotheses, build_negated_goal(STATEMENT)], proof)
    file = CoqFile()
    file.add_claim(CheckedClaim("test", STATEMENT, "proved", proof=proof, lemmas=tuple(lemmas)))
    assert_compiles(file.format_file(), directory)


def test_facts_and_normal_forms_compile(tmp_path):
    steps = [Fact(name, tuple(map(read_term, texts))) for name, *texts in FACTS]
    steps += [Fact("expectation-measurable", (read_term(f"E({body}, n)"), t.ORIGIN)) for body in ("N", "g[0]")]
    steps.append(Fact("filtration", (read_term("n"), t.ONE, OUTCOME, t.ORIGIN)))
    classes = [t.make_node("smooth-nonconvex", read_term("q"), read_term(L)) for L in ("L", "2")]
    steps.append(Fact("class-inclusion", tuple(classes)))
    identities = [
        "E(X + N, n + 1) == E(N + X, 1 + n)",
        "E(2*g[n]) == E(g[n] + g[n])",
        "F(n + 1) + k(2*n) == F(1 + n) + k(n/(1/2))",
        "prod(2*s for s in range(T)) == prod(s/(1/2) for s in range(T))",
        "(1 if all(z + a > 0 for z in Reals) else 2) == (1 if all(a + z > 0 for z in Reals) else 2)",
        "(a + 1)**(2/3) == (1 + a)**(2/3)",
    ]
    steps += [prove_by_normal_forms(read_term(text)) for text in identities]
    compile_proof(tmp_path, list_steps_at_outcome(*steps))


def test_quantifier_define_and_lemma_steps_compile(tmp_path):
    obtain = Obtain(EXISTENTIAL, "u")
    steps = [Instance(UNIVERSAL, read_term(text)) for text in ("a", "n + 1", "X")]
    steps += [obtain, Instance(build_conclusion(obtain, {}), read_term("x")), Instance(RANDOM, OUTCOME)]
    for symbol, indices, base, step in [
        (t.Symbol("s1", t.INT, 1), ("t",), "1", "t*s1[t - 1]"),
        (t.Symbol("s2", t.REAL, 1, (t.REAL, t.INT)), ("t", "z", "i"), "i", "s2[t - 1](i, t) + s2[t - 1](z/2, 0)"),
        (t.Symbol("s3", t.VECTOR, 1, (t.VECTOR,)), ("t", "v"), "v", "sum(s3[t - 1](j*v) for j in range(t))"),
    ]:
        options = {"indices": indices, "signature": symbol.signature, "local": {symbol.name: symbol}}
        steps.append(Define(symbol, read_term(base, **options), read_term(step, **options)))
    formula = "E(H(Z, 1) + dimension*Z) >= sqnorm(prox(p, 1, 0))"
    table = {"reals": ["Z"], "maps": {"H(real, real)": "real"}, "functions": {"p": {}}, "random": ["Z"]}
    lemma = read_statement({**table, "assume": [formula], "goal": formula})
    values = {
        "Z": read_term("N", signature=(t.OUTCOME,)),
        "H": read_term("max(u*v, v**2)", indices=("u", "v"), signature=(t.REAL, t.REAL)),
        "p": read_term("r"),
    }
    proved = ProvedLemma(lemma, (Clash(lemma.goal),), frozenset(), frozenset(), frozenset())
    compile_proof(tmp_path, list_steps_at_outcome(*steps, Lemma("lemma", tuple(values.items()))), [("lemma", proved)])
