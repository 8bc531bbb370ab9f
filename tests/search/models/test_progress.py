from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import INT, Symbol, negate_formula
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.models import SearchProgress, find_witness
from dgproofs.search.models.progress import MIN_REPORTED_ATTEMPTS


def test_description_names_only_consecutive_sizes_with_enough_attempts():
    progress = SearchProgress()
    for horizon in [1, 2, 3, 5] * MIN_REPORTED_ATTEMPTS + [4]:
        progress.record_attempt([(Symbol("T", INT), horizon)])
    assert progress.describe_search() == "a local search found no counterexample at T = 1 to 3, but may have missed one"


def test_description_gives_the_reason_if_no_attempt_ran():
    statement, progress = read_statement({"goal": "sum(1/t for t in range(1, 10**5)) < 1"}), SearchProgress()
    assert find_witness(statement, negate_formula(statement.goal), None, NO_DEADLINE, progress) is None
    assert progress.describe_search().endswith("completed no attempt: a range has more than 20,000 terms")
