import pytest
from flint import fmpq

from dgproofs.search.models.autodiff import ExactEvaluator, Tape
from dgproofs.search.models.expression_graph import ExpressionGraph


def test_tape_matches_finite_differences_and_exact_values():
    graph = ExpressionGraph()
    x, y = graph.make_unknown_vector(2)
    smooth = graph.apply_operator("sqrt", x * x + y) / graph.apply_operator("log", x + 2) - graph.apply_operator(
        "exp", x * y
    )
    root = graph.apply_operator("if", graph.apply_operator(">", x - y), graph.clip_value(smooth, -9 * x, y), x / 0)
    tape, point = Tape([root]), [1.5, 0.25]
    value = tape.evaluate_nodes(point)[root]
    finite_differences = [
        (tape.evaluate_nodes(perturbed_point)[root] - value) / 1e-7
        for perturbed_point in ([1.5 + 1e-7, 0.25], [1.5, 0.25 + 1e-7])
    ]
    assert tape.compute_jacobian([root], tape.evaluate_nodes(point), [0, 1])[0] == pytest.approx(
        finite_differences, abs=1e-5
    )
    evaluator = ExactEvaluator({0: fmpq(3, 2), 1: fmpq(1, 4)})
    assert float(evaluator.field.compute_enclosure(evaluator.evaluate_node(root))[0]) == pytest.approx(value)
