"""Replay a refutation: check each step's premises, add its conclusion, and require a final contradiction."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import assert_never

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import Rejected, require_true
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.axioms import AXIOMS
from dgproofs.kernel.proofs.logic import CORE_SCHEMAS
from dgproofs.kernel.proofs.positivstellensatz import require_contradiction
from dgproofs.kernel.proofs.subgradient_choices import ChoiceTracker
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term, make_node

SCHEMAS = AXIOMS | CORE_SCHEMAS
_STEP_NAMES = {  # as in certificates
    s.Fact: "fact", s.Lemma: "lemma", s.Instance: "instance", s.Obtain: "obtain", s.Rewrite: "rewrite", s.Have: "have",
    s.Cases: "cases", s.Clash: "clash", s.Combine: "combine", s.Define: "define",
}  # fmt: skip


def list_alternatives(formula: Term) -> tuple[Term, ...]:
    if formula.op == "!=":
        return make_node("<", *formula.args), make_node(">", *formula.args)
    require_true(
        formula.op == "or", f"cases: the operator is {formula.op!r}; expected a disjunction, or != between reals"
    )
    return formula.args


def list_premises(step: s.Step) -> list[Term]:
    """Return the formulas that must be known before `step`."""
    match step:
        case s.Instance() | s.Obtain() | s.Cases():
            return [step.premise]
        case s.Rewrite():
            return [step.equation, step.premise]
        case s.Clash():
            return [step.premise, t.negate_formula(step.premise)]
        case s.Combine():
            cited = [
                f for part in step.parts for f in ([part.premise] if isinstance(part, s.Multiple) else part.premises)
            ]
            return cited + [make_node("!=", divisor, t.ZERO) for divisor in step.divisors]
    return []


def list_subproofs(step: s.Step) -> list[tuple[Term, s.Proof]]:
    """Return the formulas that `step` refutes, each with its subproof."""
    if isinstance(step, s.Cases):
        cases = list_alternatives(step.premise)
        require_true(
            len(cases) == len(step.proofs),
            f"cases: got {len(step.proofs)} entries; expected one entry for each of {len(cases)} alternatives",
        )
        return [(case, proof) for case, proof in zip(cases, step.proofs, strict=True) if proof is not None]
    return [(t.negate_formula(step.formula), step.proof)] if isinstance(step, s.Have) else []


def build_conclusion(step: s.Step, lemmas: Mapping[str, Statement]) -> Term:
    """Return the formula that `step` adds."""
    match step:
        case s.Fact():
            schema = SCHEMAS.get(step.name)
            if schema is None:
                similar_names = get_close_matches(step.name[:40], SCHEMAS, 5, cutoff=0)
                raise Rejected(f"there is no fact {step.name!r:.40}; the closest names are {', '.join(similar_names)}")
            if len(schema.parameters) != len(step.terms):
                parameters = ", ".join(schema.parameters)
                raise Rejected(f"there is no fact {step.name!r} of {len(step.terms)} terms; it takes {parameters}")
            return schema(*step.terms)
        case s.Lemma():
            require_true(step.id in lemmas, f"the lemma {step.id!r:.60} is not proved before its use")
            return _instantiate_lemma(lemmas[step.id], dict(step.values))
        case s.Instance() if step.premise.op == "forall":
            require_true(
                t.is_subsort(step.index.sort, step.premise.data),
                f"instance: got a term of sort {step.index.sort}; expected the sort {step.premise.data}",
            )
            return t.instantiate_body(step.premise.args[0], step.index)
        case s.Obtain() if step.premise.op == "exists":
            return t.instantiate_body(step.premise.args[0], t.make_variable(step.symbol))
        case s.Define():
            return _build_recursion_equation(step)
        case s.Instance():
            require_true(
                step.premise.op == "all" and step.index.sort == t.INT,
                f"instance: got `{step.premise.op}` and the sort {step.index.sort}; expected an `all` and an integer",
            )
            start, end, body = step.premise.args
            return t.make_implication(
                t.build_range_conditions(step.index, start, end), t.instantiate_body(body, step.index)
            )
        case s.Obtain():
            require_true(step.premise.op == "any", f"obtain: the operator is {step.premise.op!r}; expected an `any`")
            start, end, body = step.premise.args
            least_index = t.make_variable(step.symbol)
            induction_hypothesis = make_node("all", start, least_index, t.negate_formula(body))
            return t.make_conjunction(
                *t.build_range_conditions(least_index, start, end),
                t.instantiate_body(body, least_index),
                induction_hypothesis,
            )
        case s.Rewrite():
            require_true(
                step.equation.op == "==", f"rewrite: the operator is {step.equation.op!r}; expected an equation"
            )
            variable, replacement = step.equation.args
            if variable.op != "var" or variable.args or not t.is_subsort(replacement.sort, variable.sort):
                raise Rejected(
                    f"rewrite: cannot replace `{format_term(variable, 60)}` of sort {variable.sort} by a term of sort"
                    f" {replacement.sort}; expected a variable without indices, and a term of its sort"
                )
            return t.substitute_symbols(step.premise, {variable.data: replacement})
        case s.Have():
            return step.formula
        case s.Cases():
            return t.make_disjunction(
                *[c for c, p in zip(list_alternatives(step.premise), step.proofs, strict=True) if p is None]
            )
        case s.Clash() | s.Combine():
            return t.FALSE
    assert_never(step)


def _require_body(context: str, symbol: Symbol, body: Term) -> None:
    """Check that `body` can be the value of `symbol`: it fits its sort, and binds only its signature."""
    require_true(
        t.is_subsort(body.sort, symbol.sort), f"{context}: {symbol.name} needs a {symbol.sort}, not a {body.sort}"
    )
    is_bound = all(sort in (None, expected) for sort, expected in zip(body.loose_sorts, symbol.signature, strict=False))
    require_true(
        is_bound and body.loose <= len(symbol.signature),
        f"{context}: the term for {symbol.name} has a loose bound variable outside its signature {symbol.signature}",
    )


def _build_recursion_equation(step: s.Define) -> Term:
    """Return the equation of `step`, after checking that it is a primitive recursion."""
    symbol = step.symbol
    require_true(
        symbol.arity == 1 and symbol.sort in t.VALUE_SORTS,
        f"define: got {symbol.arity} indices and the sort {symbol.sort:.20}; expected one index and a number or vector",
    )
    _require_body("define", symbol, step.base)
    _require_body("define", symbol, step.step)
    require_true(symbol not in step.base.symbols, f"define: the base case of {symbol.name} reads {symbol.name}")
    placeholders = t.create_placeholders(symbol.signature)
    previous_index = t.make_difference(placeholders[0], t.ONE)
    subterms = t.list_subterms(t.instantiate_body(step.step, *placeholders))
    require_true(
        all(part.args[0] is previous_index for part in subterms if part.op == "var" and part.data == symbol),
        f"define: the step reads {symbol.name} at another index; expected only t - 1",
    )
    body = make_node("if", make_node("<=", t.make_bound(0), t.ZERO), step.base, step.step)
    return t.build_definition_equation(symbol, body)


def _instantiate_lemma(lemma: Statement, arguments: dict[str, Term]) -> Term:
    if lemma.goal is None or arguments.keys() != lemma.symbols.keys():
        raise Rejected(
            f"lemma: got terms for {sorted(arguments)!s:.120};"
            f" expected a goal, and one term for each of {sorted(lemma.symbols)!s:.120}"
        )
    values = {lemma.symbols[name]: value for name, value in arguments.items()}
    for symbol, value in values.items():
        _require_body("lemma", symbol, value)
    return t.substitute_symbols(t.make_implication(lemma.hypotheses, lemma.goal), values)


def iter_introduced_terms(step: s.Step) -> Iterable[Term]:
    """Yield the terms that `step` introduces, other than known formulas."""
    match step:
        case s.Fact():
            yield from step.terms
        case s.Instance() | s.Have():
            yield step.index if isinstance(step, s.Instance) else step.formula
        case s.Combine():
            for part in step.parts:
                if isinstance(part, s.Gram):
                    yield from part.basis
                elif (term := part.multiplier if isinstance(part, s.Multiple) else part.square) is not None:
                    yield term


class ProofChecker:
    """Checks the proofs about one statement, and records which facts and lemmas they use."""

    def __init__(
        self,
        statement: Statement,
        lemmas: Mapping[str, Statement],
        lemma_choices: Mapping[str, frozenset[Symbol]] | None = None,
    ) -> None:
        """`lemma_choices` has the `choices.symbols` of each lemma's proof."""
        self.facts: set[str] = set()
        self.cited: set[str] = set()
        self._statement = statement
        self._scope, self._lemmas, self._ring = frozenset(statement.symbols.values()), lemmas, Ring()
        self.choices, self._lemma_choices = ChoiceTracker(statement, self._ring), lemma_choices or {}

    def check_refutation(self, formulas: Iterable[Term], proof: s.Proof) -> None:
        """Check that `proof` derives a contradiction from `formulas`."""
        self._check_branch(set(), self._scope, t.make_term("and", formulas), proof)

    def _check_branch(self, known: set[Term], scope: frozenset[Symbol], assumed: Term, proof: s.Proof) -> None:
        added = _add_conjuncts(known, assumed)
        for step in proof:
            charge_steps(10)
            for formula in list_premises(step):
                if formula not in known and not known.issuperset(t.list_conjuncts(formula)):
                    cited = self._statement.format_term(formula, 80)
                    raise Rejected(f"{_STEP_NAMES[type(step)]}: the step cites `{cited}`, which is not known there")
            for term in iter_introduced_terms(step):
                charge_steps(len(term.symbols) // 8)
                if term.loose or not term.symbols <= scope:
                    raise Rejected(
                        f"{_STEP_NAMES[type(step)]}: `{format_term(term, 80)}` uses a variable out of its scope"
                    )
            for case, refutation in list_subproofs(step):
                self._check_branch(known, scope, case, refutation)
            conclusion = build_conclusion(step, self._lemmas)
            if isinstance(step, s.Obtain | s.Define):
                charge_steps(len(scope) // 4)
                require_true(
                    all(symbol.name != step.symbol.name for symbol in scope),
                    f"{_STEP_NAMES[type(step)]}: {step.symbol.name:.40} is in scope; expected a new name",
                )
                scope |= {step.symbol}
                require_true(conclusion.symbols <= scope, f"{_STEP_NAMES[type(step)]}: a variable is out of its scope")
            elif isinstance(step, s.Combine):
                require_contradiction(self._ring, step)
            elif isinstance(step, s.Lemma):
                require_true(
                    all(v.symbols <= scope for _, v in step.values),
                    f"lemma: a term for {step.id!r:.60} uses a variable out of scope",
                )
                self.cited.add(step.id)
                for symbol in self._lemma_choices.get(step.id, ()):
                    self.choices.record_value(dict(step.values).get(symbol.name, t.ZERO))
            elif isinstance(step, s.Fact) and step.name in AXIOMS:
                self.facts.add(step.name)
            self.choices.record_step(step, known)
            added += _add_conjuncts(known, conclusion)
        require_true(
            len(proof) > 0 and t.FALSE in known,
            f"a proof of {len(proof)} steps stops before it reaches a contradiction",
        )
        known.difference_update(added)


def _add_conjuncts(known: set[Term], formula: Term) -> list[Term]:
    added = [part for part in t.list_conjuncts(formula) if part not in known]
    known.update(added)
    return added
