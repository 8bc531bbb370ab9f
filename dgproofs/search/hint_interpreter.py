"""The interpreter of proof hints. A hint selects a step, which is still searched for and checked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import require_list, require_table
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_alternatives
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.expectation.outcome_selection import choose_generic_outcome
from dgproofs.search.failures import OpenHint, ProofSearchFailed
from dgproofs.search.hint_steps import build_define_step, build_lemma_step
from dgproofs.search.hint_violations import build_violation
from dgproofs.search.literal_ranges import split_literal_range
from dgproofs.search.named_witnesses import Scope, bind_witnesses
from dgproofs.search.tableau.branch import Branch, Refutation
from dgproofs.search.tableau.preprocessing import process_formula_queue, reset_instantiation_depth
from dgproofs.search.tableau.quantifiers import instantiate_at_values
from dgproofs.search.tableau.side_conditions import get_literal_complexity, refute_case, refute_case_locally
from dgproofs.search.tableau_prover import STAGES, refute_branch

_OPTIONAL_KEYS_BY_HINT = {
    "have": ("by", "from"), "induct": ("by",), "obtain": ("by",), "cases": ("by", "else"), "use": ("with",),
    "fact": ("at",), "at": ("of",), "define": ("sorts", "base", "step"),
}  # fmt: skip


@dataclass(frozen=True)
class HintInterpreter:
    """Applies hints, parsing them with the symbols of `statement` and the witnesses in `local_variables`."""

    statement: Statement
    deadline: Deadline
    local_variables: Scope = field(default_factory=dict)
    stage_count: int = len(STAGES)
    cases: tuple[Term, ...] = ()  # of the enclosing `cases` hints
    outcome: Term | None = None  # at which formulas are read; if None, they are stated for every outcome
    # For an invariant: a stage callback that ends its proof search if it is false.
    create_watchdog: Callable[[OpenHint], Callable[[], None]] | None = None

    def prove_formula(
        self, branch: Branch, formula: Term, description: str, hints: Any = (), location: str = "", text: str = ""
    ) -> Refutation:
        """Return a refutation of the negation of `formula` on `branch`, or raise ProofSearchFailed.

        `hints` may name the universally quantified variables of `text`, the source text of `formula`.
        """
        child = branch.assume_formula(t.negate_formula(formula), is_goal=True)
        child.is_pathwise = child.is_pathwise and all(part.op != "expectation" for part in t.list_subterms(formula))
        if members := split_literal_range("all", text, hints, self.statement, self.local_variables):
            # The negation is a disjunction that every member's proof would split, so it is processed last.
            child.queue, deferred = child.queue[: len(branch.queue)], child.queue[len(branch.queue) :]
            deferred_depths = {part: child.formula_depths.pop(part) for part in deferred}
            for member_text, scope in members:
                if not child.is_closed:
                    member = self._parse_formula(location, member_text)
                    interpreter = replace(self, local_variables=scope)
                    child.add_cut(
                        member, interpreter.prove_formula(child, member, description, hints, location, member_text)
                    )
                    process_formula_queue(child)
            child.queue += deferred
            child.formula_depths |= deferred_depths
            self.close_branch(child, [], description)
        else:
            local_variables = bind_witnesses(
                child, t.negate_formula(formula), text, self.statement, self.local_variables, self.outcome
            )
            is_pointwise = "." in location and child.generic_outcome is not branch.generic_outcome
            outcome = child.generic_outcome if is_pointwise else self.outcome
            replace(self, local_variables=local_variables, outcome=outcome).close_branch(
                child, _enumerate_hints(hints, location), description
            )
        return child.extract_refutation()

    def close_branch(self, branch: Branch, hints: list[tuple[str, Any]], description: str) -> None:
        """Apply `hints` to `branch`, then close it with the tableau prover, or raise ProofSearchFailed."""
        interpreter = self
        try:
            while hints and not branch.is_closed:
                (location, hint), *hints = hints
                interpreter, inserted_hints = interpreter._apply_hint(branch, location, hint, hints, description)
                hints = inserted_hints + hints
                process_formula_queue(branch)
            if not refute_branch(branch, self.deadline, self.stage_count):
                raise ProofSearchFailed(f"no proof of {description} was found", subgoal=self._format_subgoal(branch))
        except SearchTimeout:
            subgoal = self._format_subgoal(branch)
            raise ProofSearchFailed(f"timed out on {description}", is_timeout=True, subgoal=subgoal) from None

    def _format_subgoal(self, branch: Branch) -> str:
        """Return the newest goal literal of the open leaf of `branch`, negated, with the case of that leaf."""
        goals: list[Term] = []
        cases = list(self.cases)
        while True:
            goals = [f for f in branch.literals if f in branch.goal_formulas and get_literal_complexity(f)] or goals
            if branch.open_leaf is None:
                break
            branch = branch.open_leaf
            cases += [f for f in branch.assumption[:1] if f not in branch.goal_formulas]
        if not goals:
            return ""
        case_text = ", ".join(f"`{self.statement.format_term(case)}`" for case in cases)
        return f"`{self.statement.format_term(t.negate_formula(goals[-1]))}`" + (
            f", where {case_text}" if cases else ""
        )

    def _apply_hint(
        self, branch: Branch, location: str, raw_hint: Any, remaining_hints: list[tuple[str, Any]], description: str
    ) -> tuple["HintInterpreter", list[tuple[str, Any]]]:
        """Apply `raw_hint`. Return the interpreter for `remaining_hints`, and the hints to insert before them."""
        hint = {"have": raw_hint} if isinstance(raw_hint, str) else raw_hint
        kind = next((key for key in _OPTIONAL_KEYS_BY_HINT if isinstance(hint, dict) and key in hint), None)
        if kind is None:
            kinds = ", ".join(_OPTIONAL_KEYS_BY_HINT)
            raise BadInput(f"{location} must be a formula, or a table with one of {kinds}; got {hint!r:.60}")
        text = require_table(hint, location, (kind,), _OPTIONAL_KEYS_BY_HINT[kind])[kind]
        if kind == "use":
            step = build_lemma_step(
                branch.lemmas, location, text, hint.get("with", {}), partial(self._parse_term, branch)
            )
            self._apply_implication(branch, step, location, f"{location}, {text}")
        elif kind == "fact":
            terms = [self._parse_term(branch, location, x) for x in require_list(hint.get("at", []), f"{location}: at")]
            self._apply_fact(branch, s.Fact(str(text), tuple(terms)), location)
        elif kind == "at":
            self._apply_instance_hint(branch, location, hint)
        elif kind == "define":
            return self._apply_define_hint(branch, location, hint), []
        elif kind == "cases":
            is_at_goal_outcome = self.outcome is None and branch.generic_outcome is not None
            case = self._parse_formula(location, text, branch.generic_outcome if is_at_goal_outcome else None)
            is_random = any(symbol.sort == t.OUTCOME for symbol in case.symbols)
            interpreter = replace(self, outcome=branch.generic_outcome) if is_at_goal_outcome and is_random else self
            child = branch.assume_formula(case)
            process_formula_queue(child)
            replace(interpreter, cases=(*self.cases, case)).close_branch(
                child,
                _enumerate_hints(hint.get("by", []), location) + remaining_hints,
                f"{description}, where `{text}`,",
            )
            branch.add_cut(t.negate_formula(case), child.extract_refutation())
            else_hints = _enumerate_hints(hint.get("else", []), f"{location}.else")
            return replace(interpreter, cases=(*self.cases, t.negate_formula(case))), else_hints
        else:
            interpreter = self._apply_cut_hint(branch, location, kind, hint)
            if kind == "obtain":
                self._split_literal_witness(branch, location, text, remaining_hints, description)
            return interpreter, []
        return self, []

    def _apply_instance_hint(self, branch: Branch, location: str, hint: dict[str, Any]) -> None:
        """Instantiate the formula `of`, or else every known universal whose variables have the sorts of the terms."""
        texts = hint["at"] if isinstance(hint["at"], list) else [hint["at"]]
        values = [self._parse_term(branch, location, text) for text in texts]
        if "of" in hint:
            formula = self._parse_formula(location, hint["of"])
            if not branch.knows_formula(formula):
                branch.add_cut(formula, self._prove_premise(branch, formula, location, location))
            universals = t.list_conjuncts(formula)
            refute_guard = lambda case: self._prove_premise(branch, t.negate_formula(case), location, location)  # noqa: E731
        else:
            universals, refute_guard = [*branch.universals, *branch.foralls], None
        instance_count = sum(instantiate_at_values(branch, f, values, refute_guard, self.deadline) for f in universals)
        if not instance_count and not branch.is_closed and ("of" in hint or [x.sort for x in values] != [t.INT]):
            sorts = ", ".join(value.sort for value in values)
            subject = "the formula `of` is no" if "of" in hint else "there is no known"
            raise BadInput(f"{location}: {subject} `all` whose first variables have the sorts of `at`: ({sorts})")

    def _apply_define_hint(self, branch: Branch, location: str, hint: dict[str, Any]) -> "HintInterpreter":
        step = build_define_step(self.statement, location, hint, self.local_variables)
        if (name := step.symbol.name) in branch.used_names:
            raise BadInput(f"{location}: the name {name} is already taken")
        try:
            branch.add_step(step)
        except Rejected as error:
            raise BadInput(f"{location}: {error}") from None
        return replace(self, local_variables={**self.local_variables, name: step.symbol})

    def _split_literal_witness(
        self, branch: Branch, location: str, text: str, remaining_hints: list[tuple[str, Any]], description: str
    ) -> None:
        """If the `any` in `text` has a literal range, close `branch` by applying `remaining_hints` at each index."""
        members = split_literal_range(
            "any", text, [hint for _, hint in remaining_hints], self.statement, self.local_variables
        )
        for member_text, scope in members:
            if not branch.is_closed:
                member = self._parse_formula(location, member_text)
                child = branch.assume_formula(member)
                hints = [(location, {"obtain": member_text}), *remaining_hints]  # binds the inner variables
                replace(self, local_variables=scope).close_branch(child, hints, description)
                branch.add_cut(t.negate_formula(member), child.extract_refutation())
        if members:
            self.close_branch(branch, [], description)

    def _apply_cut_hint(self, branch: Branch, location: str, kind: str, hint: dict[str, Any]) -> "HintInterpreter":
        """Prove and add the formula of a `have`, `induct` or `obtain` hint. Return the interpreter for later hints."""
        text = hint[kind]
        outcome = branch.generic_outcome if kind == "obtain" and self.outcome is None else self.outcome
        formula = self._parse_formula(location, text, outcome)
        quantifier = {"induct": "all", "obtain": "any"}.get(kind)
        if (
            quantifier
            and formula.op not in (quantifier, *t.QUANTIFIERS, "and", "or")
            and f"{quantifier}(" not in str(text)
        ):
            raise BadInput(f"{location}: {kind} takes {quantifier}(… for t in range(a, b)); got `{text:.60}`")
        view = branch
        if "from" in hint:
            premises = [self._parse_formula(location, x) for x in require_list(hint["from"], f"{location}: from")]
            for premise in premises:
                branch.add_cut(premise, self._prove_premise(branch, premise, location, location))
            view = branch.restrict_to_formulas(premises)
        with self._record_open_hint(view, location, text, formula, is_watched=kind == "induct"):
            description = f"{location}, `{text:.80}`,"
            arguments = formula, description, hint.get("by", []), location, text
            refutation = self._prove_without_goal(view, *arguments) or self.prove_formula(view, *arguments)
        process_formula_queue(branch)
        branch.add_cut(formula, refutation)
        reset_instantiation_depth(branch, formula)
        if kind != "obtain":
            return self
        scope = bind_witnesses(branch, formula, text, self.statement, self.local_variables, outcome)
        return replace(self, local_variables=scope)

    def _prove_without_goal(
        self, branch: Branch, formula: Term, description: str, hints: Any, location: str, text: str
    ) -> Refutation | None:
        """Try a universal hint of the top level without the negated goal, if its terms would multiply the instances."""
        is_universal = all(part.op in ("all", "forall") for part in t.list_conjuncts(formula))
        has_maps = any(symbol.arguments for symbol in self.statement.symbols.values())
        if not (is_universal and has_maps and location.count(".") == 1):
            return None
        formulas = [*branch.literals, *branch.clauses, *branch.universals, *branch.foralls]
        view = branch.restrict_to_formulas([f for f in formulas if f not in branch.goal_formulas])
        view.queue = [f for f in view.queue if f not in branch.goal_formulas or get_literal_complexity(f) == 0]
        try:
            return self.prove_formula(view, formula, description, hints, location, text)
        except ProofSearchFailed as error:
            if error.is_timeout:
                raise
            return None

    @contextmanager
    def _record_open_hint(
        self, branch: Branch, location: str, text: str, formula: Term, *, is_watched: bool = False
    ) -> Iterator[None]:
        """Add the hint `formula` to the `open_hints` of a failure in this context."""
        hint, stage_callback = (
            OpenHint(location, text, build_violation(branch, formula, self.cases)),
            branch.stage_callback,
        )
        if is_watched and self.create_watchdog is not None:
            branch.stage_callback = self.create_watchdog(hint)
        try:
            yield
        except ProofSearchFailed as error:
            error.open_hints.insert(0, hint)
            raise
        finally:
            branch.stage_callback = stage_callback

    def _parse_formula(self, location: str, text: object, outcome: Term | None = None) -> Term:
        outcome = self.outcome if outcome is None else outcome
        return self.statement.parse_expression(location, text, t.FORMULA, self.local_variables, outcome=outcome)

    def _parse_term(
        self, branch: Branch, location: str, text: object, symbol: Symbol | None = None, names: tuple[str, ...] = ()
    ) -> Term:
        """Parse `text`, with `symbol` as its value. Random symbols are read at the generic outcome of `branch`."""
        sort, signature = (None, None) if symbol is None else (symbol.sort, symbol.signature)
        term = self.statement.parse_expression(
            location, text, sort, self.local_variables, names, signature=signature, outcome=t.CURRENT_OUTCOME
        )
        if t.CURRENT_OUTCOME.data not in term.symbols:
            return term
        choose_generic_outcome(branch, is_required=True)
        assert branch.generic_outcome is not None
        return t.substitute_symbols(term, {t.CURRENT_OUTCOME.data: branch.generic_outcome})

    def _apply_fact(self, branch: Branch, fact: s.Fact, location: str) -> None:
        try:
            if fact.name in ("unfold", "integrality", "subgradient-introduction"):
                branch.add_step(fact)
            else:
                self._apply_implication(branch, fact, location, f"{location}, {fact.name}")
        except (Rejected, BadInput) as error:
            raise BadInput(f"{location}: {error}") from None

    def _apply_implication(self, branch: Branch, step: s.Fact | s.Lemma, location: str, description: str) -> None:
        """Prove each premise of the lemma or fact `step`, and add its conclusion to `branch`."""
        clause = branch.add_step(step, skip_queue=True)
        if clause.op != "or" or (isinstance(step, s.Lemma) and not branch.lemmas[step.id].hypotheses):
            branch.add_step(step)
            return
        refutations = {}
        for case in dict.fromkeys(list_alternatives(clause)[:-1]):
            refutations[case] = self._prove_premise(branch, t.negate_formula(case), location, description)
        branch.resolve_clause(clause, refutations)

    def _prove_premise(self, branch: Branch, premise: Term, location: str, description: str) -> Refutation:
        case = t.negate_formula(premise)
        if refutation := refute_case(branch, case, 0, self.deadline) or refute_case_locally(
            branch, case, self.deadline
        ):
            return refutation
        text = self.statement.format_term(premise)
        with self._record_open_hint(branch, location, text, premise):
            return self.prove_formula(branch, premise, f"the premise `{text:.120}` of {description},")


def _enumerate_hints(hints: Any, location: str) -> list[tuple[str, Any]]:
    return [
        (f"{location}.{i}", hint) for i, hint in enumerate(require_list(hints or [], f"the hints of {location}"), 1)
    ]
