"""The mpmath cross-check: evaluate a statement as written, at its certificate's witness and in random models."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from dgproofs.crosscheck.arithmetic import FloatArithmetic
from dgproofs.crosscheck.interpreter import Interpreter
from dgproofs.crosscheck.models import RandomModel, WitnessModel
from dgproofs.crosscheck.parser_comparison import compare_formula, create_kernel_model
from dgproofs.crosscheck.source import Undefined, Unsupported
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.resource_limits import reserve_stack_frames
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term

DIGITS = 50
RETRY_DIGITS = 1000  # a disagreement counts only if it persists at this precision


class Disagreement(Exception):
    """The source text contradicts what the kernel has parsed or accepted."""


@dataclass(frozen=True)
class Effort:
    compared_model_count: int  # in which the parsed form is compared with the text
    tested_model_count: int  # in which a proved goal is tested
    work_limit: int  # for each model, in evaluated syntax nodes


FULL_EFFORT, QUICK_EFFORT = Effort(4, 20, 300_000), Effort(1, 2, 3000)


def check_by_evaluation(checked: CheckedClaim, effort: Effort) -> None:
    """Raise Disagreement, or Unsupported if nothing could be evaluated."""
    if checked.statement.minimized is not None:
        for endpoint in filter(None, (checked.at_upper, checked.at_lower)):
            check_by_evaluation(endpoint, effort)
        return
    checks = [partial(_check_witness, checked)] if checked.witness else []
    checks += [partial(compare_parsed_form, checked.statement, seed) for seed in range(effort.compared_model_count)]
    reason, has_evaluated = "no term is defined in the random models", False
    for check in checks:
        try:
            has_evaluated |= _run_with_retry(check, effort)
        except Unsupported as error:
            reason = str(error)
    for seed in range(effort.tested_model_count if checked.verdict == "proved" else 0):
        with suppress(Unsupported):
            _run_with_retry(partial(_test_goal, checked.statement, seed), effort)
    if not has_evaluated:
        raise Unsupported(reason)


def _run_with_retry(check: Callable[[FloatArithmetic, int], bool], effort: Effort) -> bool:
    try:
        with reserve_stack_frames():
            with suppress(Disagreement):
                return check(FloatArithmetic(DIGITS), effort.work_limit)
            return check(FloatArithmetic(RETRY_DIGITS), effort.work_limit)
    except RecursionError:
        raise Unsupported("it is nested too deeply") from None


def _check_witness(checked: CheckedClaim, arithmetic: FloatArithmetic, work_limit: int) -> bool:
    table, kind = checked.statement.table, "counterexample" if checked.verdict == "refuted" else "example"
    interpreter = Interpreter(table, WitnessModel(table, checked.witness or {}), arithmetic, work_limit)
    for i, text in enumerate(table.get("assume", []), 1):
        try:
            is_satisfied = interpreter.evaluate_formula(text) is not False
        except Undefined:
            is_satisfied = False
        if not is_satisfied:
            raise Disagreement(f"assumption {i}, as written, does not hold at the {kind}")
    try:
        if "maximize" in table and checked.lower is not None:
            lower = arithmetic.convert_rational(Fraction(str(checked.lower)))
            if arithmetic.compute_sign(interpreter.evaluate_text(table["maximize"]), lower) < 0:
                raise Disagreement("the objective, as written, is below `lower` at the instance")
        elif "goal" in table and interpreter.evaluate_formula(table["goal"]) is (checked.verdict != "proved"):
            raise Disagreement(f"the goal, as written, is {checked.verdict != 'proved'} at the {kind}")
    except Undefined:
        if checked.verdict != "proved":  # an example need not give values to the terms of the goal
            raise Disagreement(f"the conclusion, as written, is undefined at the {kind}") from None
    return True


def _iter_formulas(statement: Statement) -> Iterator[tuple[str, str, Term]]:
    """Yield the location, the text and the kernel's term of each assumption and of the conclusion."""
    for i, text in enumerate(statement.table.get("assume", []), 1):
        term = statement.parse_expression("assume", text, t.FORMULA)
        yield f"assumption {i}", text, term
    for key, conclusion in (("goal", statement.goal), ("maximize", statement.objective)):
        if conclusion is not None and key in statement.table:
            yield key, statement.table[key], conclusion


def compare_parsed_form(statement: Statement, seed: int, arithmetic: FloatArithmetic, work_limit: int) -> bool:
    """Compare each formula of `statement` with its text in one random model. Return whether any had a value."""
    if statement.table.get("maps") or statement.table.get("random"):
        raise Unsupported("it has no witness, and maps and random names get no random values")
    values = RandomModel(statement.table, seed, respects_classes=False)
    interpreter = Interpreter(statement.table, values, arithmetic, work_limit)
    kernel_model, total_count = create_kernel_model(statement, values), 0
    for location, text, term in _iter_formulas(statement):
        count, disagreement = compare_formula(text, term, interpreter, kernel_model)
        if disagreement:
            raise Disagreement(f"{location}: {disagreement}")
        total_count += count
    return total_count > 0


def create_satisfying_interpreter(
    statement: Statement, seed: int, arithmetic: FloatArithmetic, work_limit: int
) -> Interpreter | None:
    """Return an interpreter for the random model `seed`, if that satisfies the declarations and the assumptions."""
    table = statement.table
    model = RandomModel(table, seed, respects_classes=True)
    interpreter = Interpreter(table, model, arithmetic, work_limit)
    with suppress(Undefined):
        for name, (key, pattern, _) in model.declarations.items():
            for index in range(6 if pattern.indices else 1) if key in ("functions", "sets") else ():
                model.get_value(name, (index,) * len(pattern.indices), 0, interpreter)
        if all(interpreter.evaluate_formula(text) for text in table.get("assume", [])):
            return interpreter
    return None


def _test_goal(statement: Statement, seed: int, arithmetic: FloatArithmetic, work_limit: int) -> bool:
    interpreter = create_satisfying_interpreter(statement, seed, arithmetic, work_limit)
    with suppress(Undefined):
        if interpreter is not None and interpreter.evaluate_formula(statement.table["goal"]) is False:
            raise Disagreement(f"the goal, as written, is false in the random model with seed {seed}")
    return interpreter is not None
