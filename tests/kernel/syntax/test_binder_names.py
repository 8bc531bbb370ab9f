"""Printed terms keep the user's bound names and capture none."""

import pytest

from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.printer import match_abs, match_norm, match_sqnorm
from dgproofs.kernel.syntax.statement import read_statement

DECLARATIONS = {"reals": ["w[t, i]", "a[t]", "x"], "naturals": ["T", "N", "m"], "vectors": ["u", "v"]}


def format_obligations(statement, obligations):
    return [(statement.format_source_term(entry), statement.format_term(entry.formula)) for entry in obligations]


@pytest.mark.parametrize(
    "goal",
    [
        "sum(sum(w[row, col] for col in range(0, N)) for row in range(0, T)) > 0",
        "sum(sum(w[j, k] for j in range(0, N)) for k in range(0, N)) > 0",
        "all(any(any(p*q > r for r in range(0, q)) for q in range(0, N)) for p in range(0, N))",
        "sum(a[k] for k in range(0, T)) > max(a[j] for j in range(0, T))",
    ],
)
def test_format_term_keeps_loop_names(goal):
    statement = read_statement(DECLARATIONS | {"goal": goal})
    assert statement.format_term(statement.goal) == goal


def test_format_term_keeps_loop_names_after_negation():
    statement = read_statement(DECLARATIONS | {"goal": "all(w[p, q] > 0 for p in range(N) for q in range(N))"})
    expected = "any(any(w[p, q] <= 0 for q in range(0, N)) for p in range(0, N))"
    assert statement.format_term(t.negate_formula(statement.goal)) == expected


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("total(m) > 0", "sum(m*a[m1] for m1 in range(0, N)) > 0"),
        ("all(total(m) > 0 for m in range(T))", "all(sum(m*a[m1] for m1 in range(0, N)) > 0 for m in range(0, T))"),
    ],
)
def test_format_term_renames_loop_variable_that_would_capture(goal, expected):
    statement = read_statement(DECLARATIONS | {"let": {"total(c)": "sum(c*a[m] for m in range(N))"}, "goal": goal})
    assert statement.format_term(statement.goal) == expected


def test_loop_names_affect_neither_equality_nor_other_statements():
    first, second = (read_statement(DECLARATIONS | {"goal": f"all(a[{n}] > 0 for {n} in range(T))"}) for n in "pq")
    assert first.goal is second.goal
    assert "a[p]" in first.format_term(first.goal) and "a[q]" in second.format_term(second.goal)


def test_format_source_term_distinguishes_outer_index_from_inner_index():
    goal = "sum(1/sum(w[t, i] for i in range(N)) for t in range(T)) > 0"
    statement = read_statement(DECLARATIONS | {"goal": goal})
    assert format_obligations(statement, statement.definedness)[0] == (
        "1/sum(w[t, i] for i in range(0, N))",
        "all(sum(w[t, i] for i in range(0, N)) != 0 for t in range(0, T))",
    )


def test_format_source_term_distinguishes_loops_over_equal_ranges():
    goal = "sum(1/p for p in range(N)) + sum(1/(q + 1) for q in range(N)) > 0"
    statement = read_statement(DECLARATIONS | {"goal": goal})
    assert [source for source, _ in format_obligations(statement, statement.definedness)] == ["1/p", "1/(q + 1)"]


def test_format_source_term_distinguishes_definition_index_from_loop_variable():
    statement = read_statement(DECLARATIONS | {"define": {"z[r]": "sum(a[r + k] for k in range(N))"}, "goal": "x > 0"})
    assert format_obligations(statement, statement.foundation) == [
        ("a[r + k]", "all(all(r + k <= r for k in range(0, N)) for r in count(0))")
    ]


@pytest.mark.parametrize(
    ("match", "text", "operand", "near_miss"),
    [
        (match_sqnorm, "sqnorm(u)", "u", "dot(u, v)"),
        (match_norm, "norm(u)", "u", "sqrt(dot(u, v))"),
        (match_abs, "abs(x)", "x", "max(x, -x, 1)"),
    ],
)
def test_matcher_returns_operand(match, text, operand, near_miss):
    statement = read_statement(DECLARATIONS | {"goal": "x > 0"})
    assert match(statement.parse_expression("test", text)) is statement.parse_expression("test", operand)
    assert match(statement.parse_expression("test", near_miss)) is None
