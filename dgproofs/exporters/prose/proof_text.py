"""Convert a checked refutation to a direct proof text, with claims, cases and induction."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dgproofs.exporters.formulas.layout import Notation
from dgproofs.exporters.prose.document_model import Block, Display, Indented, Label, Span, join_items, make_paragraph
from dgproofs.exporters.prose.justifications import describe_fact_instance, describe_lemma_instance
from dgproofs.exporters.prose.linear_combinations import build_combination_blocks
from dgproofs.exporters.prose.scope import Direction, Reason, Scope
from dgproofs.exporters.prose.step_filter import collect_premises, is_routine
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim, build_negated_goal
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion, list_alternatives, list_subproofs
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

MAX_DEPTH = 24


def build_proof_blocks(checked: CheckedClaim, notation: Notation, assumptions: Mapping[Term, Label]) -> list[Block]:
    statement, scope = checked.statement, Scope(notation)
    for formula, label in assumptions.items():
        scope.add_displayed_formula(formula, label)
    for i, hypothesis in enumerate(statement.hypotheses):
        scope.add_formula(
            hypothesis, Reason("plain", ("the recursion" if i in statement.recursion else "the declarations",))
        )
    if not checked.vacuous:
        if checked.upper is not None:
            scope.blocks += [
                make_paragraph("We show that"),
                Display(notation(t.negate_formula(build_negated_goal(statement, checked.upper)))),
            ]
        scope.set_goal(build_negated_goal(statement, checked.upper))
    ProofTextWriter({id: lemma.statement for id, lemma in checked.lemmas}).write_proof(scope, checked.proof)
    return scope.blocks


@dataclass(frozen=True)
class ProofTextWriter:
    lemmas: Mapping[str, Statement]

    def write_proof(self, scope: Scope, proof: s.Proof) -> None:
        """Append the text of `proof` to `scope`. A derived formula is displayed only when a later step uses it."""
        if scope.depth > MAX_DEPTH:
            scope.blocks.append(make_paragraph("The certificate has the rest of this case."))
            return
        for i, step in enumerate(proof):
            added = build_conclusion(step, self.lemmas)
            match step:
                case s.Fact():
                    scope.add_formula(added, describe_fact_instance(scope.notation, step, added))
                case s.Lemma():
                    scope.add_formula(added, describe_lemma_instance(scope.notation, step, self.lemmas[step.id], added))
                case s.Instance():
                    reason = self._get_source_reason(scope, step.premise)
                    if step.index.sort != t.OUTCOME:
                        reason = reason.with_words(" at ", scope.notation(step.index))
                    guards = added.args[:-1] if added.op == "or" else ()
                    scope.add_formula(added, replace(reason, guards=frozenset(guards)))
                case s.Define():
                    scope.assume_formula(added, "Define, by recursion,")
                case s.Obtain() if step.premise.op == "exists":
                    self._write_choice(scope, step, added)
                case s.Rewrite():
                    scope.add_abbreviation(step.equation)
                    for part in t.list_conjuncts(step.premise):
                        self._record_rewrite(scope, step.equation, part)
                case s.Obtain():
                    self._write_obtain(scope, step, added, proof[i + 1 :])
                case s.Have():
                    self._write_have(scope, step)
                case s.Cases() if step.premise in scope.negated_goals:
                    if self._write_conjuncts(scope, step, added):
                        return
                case s.Cases() if step.proofs:
                    self._write_cases(scope, step, added)
                case s.Cases():
                    scope.blocks.append(make_paragraph("There is no case to consider."))
                case s.Clash():
                    self._write_contradiction(scope, step.premise)
                case s.Combine():
                    scope.blocks += build_combination_blocks(scope, step)

    def _get_source_reason(self, scope: Scope, formula: Term) -> Reason:
        """Return the reason for `formula`. A lemma's conclusion is displayed before it is instantiated."""
        reason = scope.get_reason(formula)
        return Reason(reason.kind, (formula,)) if reason.kind == "notable" and len(reason.words) > 1 else reason

    def _record_rewrite(self, scope: Scope, equation: Term, formula: Term) -> None:
        reason = scope.get_reason(formula)
        new, *guards = (build_conclusion(s.Rewrite(equation, part), {}) for part in (formula, *reason.guards))
        unchanged = scope.notation.is_printed_alike(formula, new)
        if formula in scope.negated_goals:
            scope.add_negated_goal(new)
            scope.directions |= {new: scope.directions[formula]} if formula in scope.directions else {}
            scope.current_negated_goal = (
                new if unchanged and scope.current_negated_goal is formula else scope.current_negated_goal
            )
        elif unchanged and scope.known[formula].label and not guards:
            scope.known.setdefault(new, scope.known[formula])
        else:
            given = reason.dependencies if unchanged else (*reason.dependencies, equation)
            scope.add_formula(new, replace(reason, guards=frozenset(guards), dependencies=given))

    def _write_choice(self, scope: Scope, step: s.Obtain, added: Term) -> None:
        symbol = step.symbol
        noun = f"an {symbol.sort} " if symbol.sort in (t.INT, t.OUTCOME) else f"a {symbol.sort} "
        name = scope.notation.typeset_name(symbol.name)
        if step.premise in scope.negated_goals:
            scope.blocks.append(make_paragraph(f"Fix {noun}", name, "."))
            scope.set_goal(added)
        else:
            scope.assume_formula(added, "By ", scope.cite_formula(step.premise), f", take {noun}", name, " with")

    def _write_obtain(self, scope: Scope, step: s.Obtain, added: Term, rest: s.Proof) -> None:
        (start, end, _), (*bounds, body, minimality) = step.premise.args, added.args
        index_range, inductive = (
            scope.notation.typeset_range(t.make_variable(Symbol(step.name, t.INT)), start, end),
            minimality in collect_premises(rest),
        )
        scope.add_formula(t.make_conjunction(*bounds), Reason("plain", (index_range,)))
        if step.premise in scope.negated_goals:
            induction = make_paragraph(
                "Let ", index_range, ", and assume the claim for all smaller values.", lead="Induction."
            )
            scope.blocks.append(induction if inductive else make_paragraph("Fix ", index_range, "."))
            scope.add_formula(minimality, Reason("notable", ("the induction hypothesis",)))
            scope.set_goal(body)
        else:
            scope.assume_formula(
                body, "By ", scope.cite_formula(step.premise), ", take ", "the least " * inductive, index_range, " with"
            )
            scope.add_formula(minimality, Reason("notable", ("that least choice",)))

    def _write_have(self, scope: Scope, step: s.Have) -> None:
        case = t.negate_formula(step.formula)
        if case.op not in ("any", "exists") and _uses_negated_goal(scope, case, step.proof):
            self._write_case(scope, case, step.proof)
            scope.assume_formula(step.formula, lead="Otherwise,")
        elif is_routine(case, step.proof):
            scope.add_formula(
                step.formula,
                Reason("routine", ("a routine check",)).with_dependencies(scope.collect_notable_premises(step.proof)),
            )
        else:
            self._write_claim(scope, case, step.proof, "Claim.")

    def _write_claim(self, scope: Scope, case: Term, proof: s.Proof, lead: str) -> None:
        inner, label = scope.create_child(keep_goal=False), Label()
        inner.set_goal(case)
        self.write_proof(inner, proof)
        scope.blocks += [
            make_paragraph(lead=lead),
            Display(scope.notation(t.negate_formula(case)), label),
            Indented(tuple(inner.blocks)),
        ]
        scope.add_displayed_formula(t.negate_formula(case), label, "notable")

    def _write_case(self, scope: Scope, heading: Term, proof: s.Proof, *consequences: tuple[Term, Reason]) -> None:
        inner = scope.create_child(keep_goal=True)
        inner.assume_formula(heading, lead="Case")
        head, inner.blocks = inner.blocks, []
        for formula, reason in consequences:
            inner.add_formula(formula, reason)
        self.write_proof(inner, proof)
        scope.blocks += [*head, Indented(tuple(inner.blocks))]

    def _write_cases(self, scope: Scope, step: s.Cases, rest: Term) -> None:
        """Write a `cases` step, omitting the branches that only discharge an implication's premises."""
        reason, explicit_cases = scope.get_reason(step.premise), {}
        for case, proof in list_subproofs(step):
            is_premise, proves_goal = case in reason.guards, _uses_negated_goal(scope, case, proof)
            if (is_premise and reason.kind == "congruence") or (
                (is_premise or not proves_goal) and is_routine(case, proof)
            ):
                reason = reason.with_dependencies(scope.collect_notable_premises(proof))
            elif is_premise and not proves_goal:
                self._write_claim(scope, case, proof, "A premise.")
                reason = reason.with_dependencies([t.negate_formula(case)] * (case.op != "or"))
            else:
                explicit_cases[case] = proof
        if len(explicit_cases) == 1 and rest is t.FALSE:
            ((case, proof),) = explicit_cases.items()
            scope.add_formula(case, reason)
            self.write_proof(scope, proof)
        elif explicit_cases:
            self._write_case_split(scope, step, reason, explicit_cases, rest)
        elif rest is t.FALSE:
            given = join_items([scope.cite_formula(formula)] for formula in (step.premise, *reason.dependencies))
            scope.blocks.append(make_paragraph("A routine check of ", *given, " gives a contradiction."))
        else:
            scope.add_formula(rest, reason)

    def _write_case_split(
        self, scope: Scope, step: s.Cases, reason: Reason, explicit_cases: dict[Term, s.Proof], rest: Term
    ) -> None:
        """Write each case, headed by the condition of an unfolding or the premises of an implication."""
        pairs = zip(list_alternatives(step.premise), step.proofs, strict=True)
        premises = [
            t.negate_formula(case)
            for case, proof in pairs
            if case in reason.guards and (proof is None or case in explicit_cases)
        ]

        def get_heading(case: Term) -> Term:
            if premises and case not in reason.guards:
                return t.make_conjunction(*premises)
            return case.args[0] if reason.kind == "unfolding" and case.op == "and" else case

        if (
            not premises
            and reason.kind != "unfolding"
            and step.premise.op == "or"
            and not scope.is_inline(step.premise)
        ):
            scope.blocks.append(make_paragraph("Take the cases of ", scope.cite_formula(step.premise), " in turn."))
        for case, proof in explicit_cases.items():
            self._write_case(scope, get_heading(case), proof, (case, reason))
        if rest is not t.FALSE:
            has_several_cases = rest.op == "or" and step.proofs.count(None) > 1
            remaining = (
                t.make_conjunction(*[t.negate_formula(get_heading(case)) for case in explicit_cases])
                if has_several_cases
                else get_heading(rest)
            )
            scope.assume_formula(remaining, lead="Otherwise,")
            scope.add_formula(rest, reason)

    def _write_conjuncts(self, scope: Scope, step: s.Cases, rest: Term) -> bool:
        """Write a goal's conjuncts, or an equation's two directions. Return whether one proved the whole goal."""
        for case, proof in list_subproofs(step):
            inner, direction = scope.create_child(keep_goal=True), Direction()
            inner.set_goal(case)
            inner.directions |= {case: direction} if step.premise.op == "!=" else {}
            self.write_proof(inner, proof)
            if step.premise.op == "!=" and not direction.is_needed:
                scope.blocks += inner.blocks
                return True
            lead = "One direction." if step.premise.op == "!=" else "One part."
            scope.blocks += [
                make_paragraph(lead=lead),
                Display(scope.notation(t.negate_formula(case))),
                Indented(tuple(inner.blocks)),
            ]
        if rest is t.FALSE:
            scope.blocks += [] if step.proofs else [make_paragraph("There is nothing to show.")]
        elif rest.op == "or":
            scope.add_negated_goal(rest)
        else:
            scope.blocks += [make_paragraph(lead="It remains to show"), Display(scope.notation(t.negate_formula(rest)))]
            scope.set_goal(rest)
        return False

    def _write_contradiction(self, scope: Scope, formula: Term) -> None:
        def cite_conjuncts(side: Term) -> list[Span]:
            return join_items([scope.cite_formula(part)] for part in t.list_conjuncts(side)) or ["logic alone"]

        scope.mark_directions_needed([formula, t.negate_formula(formula)])
        for negated_goal, opposite in ((formula, t.negate_formula(formula)), (t.negate_formula(formula), formula)):
            if negated_goal in scope.negated_goals and scope.negated_goals.isdisjoint(t.list_conjuncts(opposite)):
                known = scope.known.get(opposite)
                if known and known.label is None and known.scope is scope and not scope.is_inline(opposite):
                    scope.display_formula(opposite)
                    scope.blocks.append(make_paragraph("This is the claim."))
                else:
                    scope.blocks.append(make_paragraph("The claim follows from ", *cite_conjuncts(opposite), "."))
                return
        scope.blocks.append(
            make_paragraph(
                "Now ", *cite_conjuncts(formula), " contradicts ", *cite_conjuncts(t.negate_formula(formula)), "."
            )
        )


def _uses_negated_goal(scope: Scope, case: Term, proof: s.Proof) -> bool:
    """Return whether `proof` shows the goal of `scope` in `case`, as opposed to refuting `case`."""
    return any(formula in scope.negated_goals and formula is not case for formula in collect_premises(proof))
