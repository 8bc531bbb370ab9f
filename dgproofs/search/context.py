"""The state of the search for one claim: its deadline, its definedness proofs and its certificate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.json_reader import Document, create_document
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs.checker import list_premises
from dgproofs.kernel.proofs.rules import Have, Proof
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.numerics.deadline import NO_DEADLINE, Deadline
from dgproofs.search.failures import OpenHint, ProofSearchFailed
from dgproofs.search.hint_interpreter import HintInterpreter
from dgproofs.search.lemma_table import merge_lemma_certificates
from dgproofs.search.models import SearchProgress, diagnose_hint, find_witness
from dgproofs.search.serialization import ProofSerializer
from dgproofs.search.tableau.branch import Branch, Refutation, iter_nested_steps
from dgproofs.search.workers.messages import SearchTask

MAX_INTERLEAVED_COUNTEREXAMPLE_SECONDS = 3.0  # for the counterexample search that interrupts the proof search
HINT_TEST_DELAY_SECONDS, HINT_TEST_SECONDS = 2.0, 0.3  # before, and of, the counterexample search for an invariant


@dataclass
class CounterexampleFound(Exception):
    """Interrupts the proof search with a counterexample."""

    counterexample: dict[str, Any]


@dataclass
class SearchContext:
    task: SearchTask
    statement: Statement
    deadline: Deadline
    lemmas: dict[str, Statement]
    obligation_proofs: dict[str, list[Proof]] = field(default_factory=dict)  # by certificate key
    counterexample_retry_time: Deadline = NO_DEADLINE  # when to interrupt the proof search, once
    opaque_functions: frozenset[Symbol] = frozenset()  # as in Branch
    model_progress: SearchProgress = field(default_factory=SearchProgress)  # of the search for a counterexample
    hint_counterexamples: dict[OpenHint, dict[str, Any]] = field(default_factory=dict)

    def create_root_branch(self, hypothesis_count: int | None = None) -> Branch:
        """Return a branch that assumes the first `hypothesis_count` hypotheses, by default all."""
        names = set(self.statement.indices) | set(self.statement.parser.lets)
        empty = Branch(
            Ring(work_limit=inf),
            self.lemmas,
            names,
            stage_callback=self.retry_counterexample_search,
            opaque_functions=self.opaque_functions,
        )
        root = empty.assume_formula(t.make_term("and", self.statement.hypotheses[:hypothesis_count]))
        for formula in self._collect_reusable_obligations() if hypothesis_count is None else ():
            root.known.setdefault(formula, None)
            if formula.op == "all":
                root.enqueue_formula(formula, 0)
        return root

    def _collect_reusable_obligations(self) -> dict[Term, Proof]:
        """Return the proofs that a sum is not zero, which need an induction that no side-condition proof repeats."""
        proofs = self.obligation_proofs.get("defined", [])
        return {
            obligation.formula: proof
            for obligation, proof in zip(self.statement.definedness, proofs, strict=False)
            if _is_sum_nonzero(obligation.formula)
        }

    def _prepend_obligations(self, proof: Proof) -> Proof:
        """Return `proof` after the proofs of the conditions of definedness that it cites."""
        if not (obligations := self._collect_reusable_obligations()):
            return proof
        premises = [premise for step in iter_nested_steps(proof) for premise in list_premises(step)]
        cited = {part for premise in premises for part in t.list_conjuncts(premise)}
        return (*[Have(formula, steps) for formula, steps in obligations.items() if formula in cited], *proof)

    def retry_counterexample_search(self) -> None:
        if self.counterexample_retry_time.is_expired() and self.statement.goal is not None:
            self.counterexample_retry_time = NO_DEADLINE
            if counterexample := self.find_model(
                t.negate_formula(self.statement.goal),
                self.deadline.take_fraction(0.1, MAX_INTERLEAVED_COUNTEREXAMPLE_SECONDS),
            ):
                raise CounterexampleFound(counterexample)

    def prove_formula(self, formula: Term, deadline: Deadline, hints: Any = (), text: str = "") -> Refutation:
        """Return a refutation of the hypotheses and the negation of `formula`, or raise ProofSearchFailed."""
        return HintInterpreter(self.statement, deadline).prove_formula(
            self.create_root_branch(), formula, "the goal", hints, "proof", text
        )

    def build_certificate(self, **content: Any) -> Document:
        """Return the certificate with the fields `content`, serializing its "proof" or "contradiction"."""
        serializer = ProofSerializer()
        has_proof = "proof" in content or "contradiction" in content
        keys = ["foundation", "defined"] if has_proof else ["foundation"]
        parts = {key: [serializer.serialize_proof(proof) for proof in self.obligation_proofs[key]] for key in keys}
        parts |= {
            key: serializer.serialize_proof(self._prepend_obligations(content.pop(key)))
            for key in ("proof", "contradiction")
            if key in content
        }
        lemmas = merge_lemma_certificates(self.task.lemmas.values()) if has_proof else []
        return create_document(
            "claim", id=self.task.id, statement=self.task.statement, terms=serializer.rows,
            lemmas=lemmas, **parts, **content,
        )  # fmt: skip

    def find_model(self, target: Term | None, deadline: Deadline) -> dict[str, Any] | None:
        progress = None if target is None else self.model_progress
        return find_witness(self.statement, target, self.task.hints.get("witness"), deadline, progress)

    def find_hint_counterexample(self, hint: OpenHint, deadline: Deadline) -> dict[str, Any] | None:
        """Return a model of the hypotheses in which `hint` is false, or None."""
        if not hint.violation.symbols <= set(self.statement.symbols.values()):
            return None  # it mentions a sequence that a hint defines
        if any(part.op in CLASSES for part in t.list_subterms(hint.violation)):
            return None  # a model shows only that a function is in its declared class
        if hint not in self.hint_counterexamples and (
            counterexample := find_witness(self.statement, hint.violation, None, deadline)
        ):
            self.hint_counterexamples[hint] = counterexample
        return self.hint_counterexamples.get(hint)

    def create_watchdog(self, hint: OpenHint) -> Callable[[], None]:
        """Return a stage callback that tests a slow `hint` once, and soon ends its proof search if it is false.

        The search continues briefly, since the hint may still follow from the negated goal.
        """
        test_time, abort_time = Deadline.from_timeout(HINT_TEST_DELAY_SECONDS), NO_DEADLINE

        def check_hint() -> None:
            nonlocal test_time, abort_time
            if test_time.is_expired():
                test_time = NO_DEADLINE
                if self.find_hint_counterexample(hint, self.deadline.take_fraction(0.05, HINT_TEST_SECONDS)):
                    abort_time = self.deadline.take_fraction(0.05)
            if abort_time.is_expired():
                raise ProofSearchFailed(f"{hint.path} is false")

        return check_hint

    def describe_witness_hint_error(self, target: Term | None) -> str:
        """Return why the `witness` hint cannot satisfy `target`, in parentheses, or an empty string."""
        cause = diagnose_hint(self.statement, target, self.task.hints.get("witness"), self.deadline)
        return f" ({cause})" if cause else ""


def _is_sum_nonzero(condition: Term) -> bool:
    while condition.op == "all":
        condition = condition.args[2]
    return condition.op == "!=" and condition.args[0].op == "sum"
