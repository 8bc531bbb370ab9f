from flint import fmpz

from dgproofs.exporters.coq import prelude
from dgproofs.exporters.coq.names import COQ_NAMES
from dgproofs.exporters.coq.term_printer import format_expression
from dgproofs.exporters.ir import Binder, Binding, Variable, apply, make_forall, make_lambda, make_let, make_list
from dgproofs.exporters.library import Constant
from tests.coq import needs_coq, run_coqc


def test_format_expression_prints_binders_lists_and_numerals():
    x, y = Variable("σ*)", 1, is_fresh=True), Variable("y")
    sequence_type = make_forall([Binder(None, Constant.INT_TYPE)], Constant.INT_TYPE)
    body = make_let([Binding(y, apply(x, -2))], make_list(Constant.INT_TYPE, [y, fmpz(3)]))
    assert format_expression(make_lambda([Binder(x, sequence_type)], body)) == (
        "(fun (u03c3___1' : (Z -> Z)) => (\nlet y''0 := (u03c3___1' (-2)) in (@cons Z y''0 (@cons Z 3 (@nil Z)))))"
    )


def test_format_expression_handles_nesting_beyond_recursion_limit():
    expression = 0
    for _ in range(50_000):
        expression = apply(Constant.INT_NEGATE, expression)
    assert format_expression(expression) == "(Z.opp " * 50_000 + "0" + ")" * 50_000


@needs_coq
def test_library_defines_each_library_name(tmp_path):
    blocks = [block.text for block in prelude.load_library()]
    checks = [f"Check {name}." for name in COQ_NAMES.values()]
    process = run_coqc("\n".join([prelude.PREAMBLE, *blocks, *checks]), tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
