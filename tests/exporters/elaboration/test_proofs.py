"""Explicit proofs, one for each kind of step. The kernel accepts each first, and then Coq must."""

import pytest
from flint import fmpq, fmpq_mat

from dgproofs.algebra.psd_factorization import compute_exact_ldl, compute_rounded_cholesky
from dgproofs.exporters.coq.file import CoqFile
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim, ProvedLemma, build_negated_goal
from dgproofs.kernel.proofs.axioms import AXIOMS
from dgproofs.kernel.proofs.checker import ProofChecker, build_conclusion
from dgproofs.kernel.proofs.logic import CORE_SCHEMAS
from dgproofs.kernel.proofs.rules import (
    Cases,
    Clash,
    Combine,
    Fact,
    Gram,
    Have,
    Instance,
    Lemma,
    Multiple,
    Obtain,
    Product,
    Rewrite,
)
from dgproofs.kernel.syntax.statement import read_statement
from tests.coq import assert_compiles, needs_coq
from tests.exporters.elaboration.test_quantified_proofs import FACTS as QUANTIFIED_FACTS

pytestmark = needs_coq

SYMBOLS = {
    "reals": ["a", "b", "mu", "L", "r[t]", "A[i, j]"],
    "naturals": ["T", "n", "k[t]"],
    "vectors": ["x", "y", "v[t]"],
    "functions": {"f": {"mu": "mu", "L": "L"}, "g[t]": {"lipschitz": "r[t]"}},
    "sets": {"K": {"diameter": "2"}, "S[t]": {}},
}
BASE_STATEMENT = read_statement({**SYMBOLS, "goal": "a <= a"})
ONE = fmpq(1)


def read_term(text, *indices):
    return BASE_STATEMENT.parse_expression("a test", text, indices=indices)


def refute_negation(formula, *parts, divisors=()):
    return Combine((Product((t.negate_formula(formula),), ONE), *parts), divisors)


def build_equality_step(left, right):
    equation = read_term(f"{left} == {right}")
    return Have(equation, (refute_negation(equation),))


def compile_proof(directory, steps, statement=BASE_STATEMENT, lemmas=(), is_complete=False):
    proof = tuple(steps) if is_complete else (*steps, refute_negation(statement.goal))
    replay = ProofChecker(statement, {claim_id: lemma.statement for claim_id, lemma in lemmas})
    replay.check_refutation([*statement.hypotheses, build_negated_goal(statement)], proof)
    file = CoqFile()
    file.add_claim(CheckedClaim("test", statement, "proved", proof=proof, lemmas=tuple(lemmas)))
    assert_compiles(file.format_file(), directory)


def test_named_facts_compile_at_reals_and_integers(tmp_path):
    instances = {
        "convexity": [("f", "mu", "x", "y"), ("g[T]", "0", "x", "v[n]"), ("f", "T", "x - y", "a*y")],
        "smoothness": [("f", "mu", "L", "x", "y"), ("f", "0", "T + 1", "x", "x")],
        "cocoercivity": [("f", "mu", "L", "x", "y"), ("f", "n", "T", "x/2", "y")],
        "lipschitz": [("g[1]", "r[1]", "x"), ("f", "T", "x")],
        "projection": [("K", "x", "y"), ("S[T - 1]", "x", "y")],
        "convex-set": [("K", "x", "y", "a"), ("S[0]", "x", "y", "n")],
        "diameter": [("K", "2", "x", "y"), ("K", "a", "x", "y")],
        "square-root": [("a",), ("T + 1",)],
        "log-tangent": [("a", "b"), ("T + 1", "T")],
        "log-product": [("a", "b"), ("T", "2")],
        "exp-log": [("a",), ("T",)],
        "exp-sum": [("a", "b"), ("T", "1")],
        "exp-taylor": [("a", "1"), ("T", "3"), ("-1/2", "15")],
        "integrality": [("T", "n - 1")],
    }
    classes = [("convex", "f", "mu", "0"), ("smooth", "f", "mu", "L", "0", "T"), ("lipschitz", "f", "T", "n"),
               ("diameter", "K", "2", "a")]  # fmt: skip
    steps = [Fact(name, tuple(map(read_term, terms))) for name, rows in instances.items() for terms in rows]
    for op, subject, *parameters in classes:
        pair = parameters[: len(parameters) // 2], parameters[len(parameters) // 2 :]
        steps.append(
            Fact(
                "class-inclusion",
                tuple(t.make_node(op, *map(read_term, (subject, *class_parameters))) for class_parameters in pair),
            )
        )
    covered_elsewhere = {"unfold", "expectation-measurable", "filtration", *[name for name, *_ in QUANTIFIED_FACTS]}
    assert {step.name for step in steps} | covered_elsewhere == {*AXIOMS, *CORE_SCHEMAS}
    compile_proof(tmp_path, steps)


def test_unfold_compiles_for_each_operator_and_sort(tmp_path):
    terms = [
        "a if a < b else T", "T if T == n else 0", "x if x in K and x != y else y",
        "1 if all(r[t] > 0 for t in range(T)) or any(k[t] == 2 for t in range(n)) else a",
        "max(a, b)", "min(a, T, 2, b)", "max(T, n, 1)", "min(T, 3)", "abs(a)", "abs(T - n)",
        "max(r[t] for t in range(T))", "min(r[t] + t for t in range(1, n))", "max(k[t] for t in range(T))",
        "min(t*t for t in range(T))", "sum(r[t] for t in range(T))", "sum(t*v[t] for t in range(1, T + 1))",
        "sum(t + 1 for t in range(T))", "sum(A[i, j] for i in range(T) for j in range(i))",
        "a**T", "2**(T + 1)", "a**3",
    ]  # fmt: skip
    compile_proof(tmp_path, [Fact("unfold", (read_term(term),)) for term in terms])


def test_congruence_compiles_for_functions_sets_ranges_and_mixed_sorts(tmp_path):
    pairs = [
        ("f(x)", "f(y)"), ("g[T](x)", "g[n](y)"), ("grad(g[T], x)", "grad(g[n], x)"), ("A[T, 1]", "A[n, T]"),
        ("proj(S[T], x)", "proj(S[0], y)"), ("x in S[T]", "y in S[n]"), ("k[T]", "k[n]"), ("v[T]", "v[n + 1]"),
        ("log(T)", "log(a)"), ("sqrt(T)", "sqrt(n)"), ("a**T", "2**n"), ("2**T", "2**n"), ("max(T, 1)", "max(a, 1)"),
        ("a/b", "T/n"), ("T*n", "a*n"), ("T + 1", "n + 1"), ("a*x", "T*y"), ("dot(x, y)", "dot(y, y)"), ("a", "a"),
        ("sum(r[t] for t in range(T))", "sum(A[t, t] for t in range(1, n))"),
        ("sum(t for t in range(T))", "sum(r[t] for t in range(T))"),
        ("sum(v[t] for t in range(T))", "sum(v[t] for t in range(n))"),
        ("sum(T for t in range(T))", "sum(n for t in range(n))"),
        ("max(k[t] for t in range(T))", "max(t for t in range(n))"), ("T if a < b else 1", "a if a < b else 1"),
    ]  # fmt: skip
    classes = [t.make_node("smooth", *map(read_term, terms)) for terms in (("g[T]", "0", "L"), ("g[n]", "mu", "T"))]
    steps = [Fact("congruence", (read_term(left), read_term(right))) for left, right in pairs]
    compile_proof(tmp_path, [*steps, Fact("congruence", tuple(classes))])


def test_atoms_with_equal_normal_forms_are_identified_also_under_binders(tmp_path):
    pairs = [
        ("r[T + 1 - 1]*k[n + 0*T]", "k[n]*r[T]"), ("v[2*T] + grad(g[T - T], x + y)", "grad(g[0], y + x) + v[T + T]"),
        ("a/(T - T + 2)", "a/2"), ("x/(a + 1)", "(1/(1 + a))*x"), ("a**(T - T + 2)*r[n + 0]", "r[n]*a*a"),
        ("r[T + 0]**(n - n + 2)", "r[T]**2"), ("T**(n - n + 2)", "T*T"), ("2**T", "(4/2 + a - a)**(T + 0)"),
        ("log(T + 1)", "log(1 + T + a - a)"), ("max(T, 1)", "max(T + a - a, 1)"), ("a/(b - b)", "a/(T - T)"),
        ("sum(r[t + 1 - 1]*a for t in range(T + 0))", "sum(a*r[t] for t in range(n - n, T))"),
        ("sum(t for t in range(T))", "sum(2*t/2 for t in range(T))"),
        ("min(t for t in range(T))", "min(2*t/2 for t in range(T))"),
        ("sum(A[i, j]*v[j] for i in range(T) for j in range(i + 0))",
         "sum(v[j]*A[i, j] for i in range(T) for j in range(i))"),
        ("(1 if T + 1 > n and x + y in K else 0)", "(1 + a - a if 1 + T + a - a > n and y + x in K else 0)"),
        ("(a if all(r[t + 0] > 0 for t in range(T)) else b)", "(a if all(r[t] > 0 for t in range(T + 0)) else b)"),
        ("(a if any(v[t] + x not in K for t in range(T)) else b)",
         "(a if any(x + v[t] not in K for t in range(T)) else b)"),
        ("diff(a**3*log(a), a)", "3*a**2*log(a) + a**3/a"), ("sqnorm(x + y)", "dot(x, x) + 2*dot(y, x) + sqnorm(y)"),
    ]  # fmt: skip
    compile_proof(tmp_path, [build_equality_step(left, right) for left, right in pairs])


def test_divisors_are_cleared_in_order(tmp_path):
    assume = ["a != 0", "1 + 1/a != 0", "T + 1 != 0", "2 != 0", "a + 0 != 0"]
    goal = "1/(1/a + 1) + 1/(a*1)/(1 + 1/a) + T/(1 + T) + 1/(T + 1) <= 2"
    statement = read_statement({**SYMBOLS, "assume": assume, "goal": goal})
    divisors = tuple(map(read_term, ["1 + 1/a", "2", "a", "T + 1", "a + 0"]))
    compile_proof(tmp_path, [refute_negation(statement.goal, divisors=divisors)], statement, is_complete=True)


@pytest.mark.parametrize("factorize", [compute_exact_ldl, compute_rounded_cholesky])
def test_gram_parts_of_reals_and_of_vectors_replay(tmp_path, factorize):
    matrix = fmpq_mat([[2, fmpq(-1, 3), 1], [fmpq(-1, 3), 3, 0], [1, 0, 1]])
    reals = read_term("2*a**2 - 2*a*T/3 + 2*a + 3*T**2 + 1 >= 0")
    vectors = read_term("mu*(2*sqnorm(x) + 3*sqnorm(y) + sqnorm(v[1]) - 2*dot(x, y)/3 + 2*dot(x, v[1])) >= 0")
    steps = [
        Have(goal, (refute_negation(goal, Gram(of, tuple(map(read_term, basis)), matrix, factorize(matrix))),))
        for goal, of, basis in [(reals, (), ("a", "T", "1")), (vectors, (read_term("mu >= 0"),), ("x", "y", "v[1]"))]
    ]
    compile_proof(tmp_path, steps)


def test_induction_instances_and_cases_replay(tmp_path):
    assume = ["r[0] >= 0", "all(r[t + 1] >= r[t] for t in range(T))"]
    statement = read_statement({**SYMBOLS, "assume": assume, "goal": "all(r[t] >= 0 for t in range(T + 1))"})
    obtain = Obtain(build_negated_goal(statement), "m*) Qed.")
    m = t.make_variable(t.Symbol(obtain.name, t.INT))
    lower_bound, upper_bound, violation, earlier = build_conclusion(obtain, {}).args
    before, split = t.make_difference(m, t.ONE), Fact("integrality", (m, t.ZERO))
    zero, later = build_conclusion(split, {}).args

    def refute_by_sum(*formulas):
        return (Combine(tuple(Product((formula,), ONE) for formula in formulas)),)

    def build_instance_steps(of, extra):
        step = Instance(of, before)
        below_range, above_range, _ = build_conclusion(step, {}).args
        return step, Cases(
            build_conclusion(step, {}), (refute_by_sum(below_range, later), refute_by_sum(above_range, *extra), None)
        )

    is_zero = t.make_node("==", m, t.ZERO)
    at_zero = (
        Have(
            is_zero,
            (
                Cases(
                    t.negate_formula(is_zero),
                    (
                        refute_by_sum(t.make_node("<", m, t.ZERO), lower_bound),
                        refute_by_sum(t.make_node(">", m, t.ZERO), zero),
                    ),
                ),
            ),
        ),
        Rewrite(is_zero, violation),
        Clash(read_term("r[0] >= 0")),
    )
    monotonicity = statement.hypotheses[-1]
    instances = [t.instantiate_body(formula.args[2], before) for formula in (earlier, monotonicity)]
    steps = [obtain, split, Cases(build_conclusion(split, {}), (at_zero, None)), *build_instance_steps(earlier, [])]
    steps[-1] = Cases(
        steps[-1].premise, (steps[-1].proofs[0], (Combine((*steps[-1].proofs[1][0].parts, Product((), ONE))),), None)
    )
    compile_proof(
        tmp_path,
        [*steps, *build_instance_steps(monotonicity, [upper_bound]), *refute_by_sum(violation, *instances)],
        statement,
        is_complete=True,
    )


def test_cases_with_any_subset_and_rewrite_across_sorts_compile(tmp_path):
    members = ["a > a", "a < b", "b > b", "x != y and T > 0", "mu > mu"]
    assume = [" or ".join(members), "a == T + 1", "T == n + 1", "x == y", "a*2 + r[T] >= f(x)"]
    statement = read_statement({**SYMBOLS, "assume": assume, "goal": "a <= a"})
    disjunction, *equations, target = statement.hypotheses[-5:]
    refutations = [(Combine((Product((member,), ONE),)),) for member in disjunction.args]
    choices = [(0, 2, 4), (2,), (4,), (0,), (2, 4), ()]
    steps = [Cases(disjunction, tuple(refutations[i] if i in chosen else None for i in range(5))) for chosen in choices]
    vector = read_term("dot(x, v[1]) <= dot(y, v[1])")
    steps.append(Have(vector, (refute_negation(vector, Multiple(equations[2], read_term("-v[1]"))),)))
    compile_proof(tmp_path, [*steps, *[Rewrite(equation, target) for equation in equations]], statement)


def test_lemma_accepts_sequences_functions_sets_and_integers_for_reals(tmp_path):
    lemma = read_statement({**SYMBOLS, "define": {"w[t]": "a if t == 0 else w[t - 1]*b"}, "goal": "a*b <= b*a"})
    values = {
        "a": read_term("T"),
        "b": read_term("2"),
        "mu": read_term("0"),
        "L": read_term("n + 1"),
        "r": read_term("t*t", "t"),
        "A": read_term("A[j, i] + i", "i", "j"),
        "T": read_term("n"),
        "n": read_term("k[T]"),
        "k": read_term("t + T", "t"),
        "x": read_term("y - x"),
        "y": t.ZERO_VECTOR,
        "v": read_term("grad(f, v[t + 1])", "t"),
        "f": read_term("g[T]"),
        "g": read_term("f", "t"),
        "K": read_term("S[n]"),
        "S": read_term("S[t + 1]", "t"),
        "w": read_term("2**t", "t"),
    }
    step = Lemma("commutes", tuple(values.items()))
    naturals = build_conclusion(step, {"commutes": lemma})
    unbounded = next(member for member in naturals.args if member.op == "any")
    conjunction = t.make_node("and", unbounded, t.negate_formula(unbounded))
    induction = Have(
        t.negate_formula(conjunction),
        (Obtain(unbounded, "m"), Instance(t.negate_formula(unbounded), t.ONE), Clash(unbounded)),
    )
    proved = ProvedLemma(lemma, (refute_negation(lemma.goal),), frozenset(), frozenset(), frozenset())
    compile_proof(tmp_path, [step, induction], lemmas=[("commutes", proved)])
