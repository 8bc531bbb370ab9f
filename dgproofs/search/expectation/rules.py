"""Quantified hypotheses as rules: a conclusion with pattern variables, and the steps that instantiate it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.direct_proofs import NotDerivable, discharge_guards, instantiate_universal
from dgproofs.search.tableau.instantiation import solve_pattern

Bindings = dict[Symbol, Term]


@dataclass(frozen=True)
class Rule:
    """`path` leads from `hypothesis` to `conclusion`: by a pattern variable at a quantifier, else an operand index."""

    hypothesis: Term
    path: tuple[Symbol | int, ...]
    conclusion: Term

    def match_pattern(self, ring: Ring, pattern: Term, target: Term) -> Bindings:
        """Return the values at which `pattern` is `target`, up to integer arguments, or raise NotDerivable."""
        variables = {entry for entry in self.path if isinstance(entry, Symbol)}
        bindings: Bindings = {}
        worklist = [(pattern, target)]
        for part, target_part in worklist:
            part = t.substitute_symbols(part, bindings)
            if part.op == "var" and part.data in variables and not target_part.loose:
                if not t.is_subsort(target_part.sort, part.sort):
                    raise NotDerivable
                bindings[part.data] = target_part
            elif part.sort == target_part.sort == t.INT and not any(x.signature for x in part.symbols):
                for symbol in part.symbols & variables:
                    if (value := solve_pattern(ring, part, t.make_variable(symbol), target_part)) is not None:
                        bindings[symbol] = value
            elif (part.op, part.data, len(part.args)) == (target_part.op, target_part.data, len(target_part.args)):
                worklist += zip(part.args, target_part.args, strict=True)
            else:
                raise NotDerivable
        if bindings.keys() != variables:
            raise NotDerivable
        return bindings

    def derive_instance(self, branch: Branch, bindings: Bindings, deadline: Deadline) -> Term:
        """Derive and return the conclusion at `bindings`, or raise NotDerivable if a guard is not provable."""
        formula = self.hypothesis
        for entry in self.path:
            if isinstance(entry, Symbol):
                formula = instantiate_universal(branch, formula, bindings[entry], deadline)
            else:
                formula = formula.args[entry] if formula.op == "and" else discharge_guards(branch, formula, deadline)
        return formula


@lru_cache(maxsize=1024)
def list_rules(hypothesis: Term) -> list[Rule]:
    """Return the rules of `hypothesis` that conclude an equation or a measurability formula."""

    def iter_rules(formula: Term, path: tuple[Symbol | int, ...]) -> Iterator[Rule]:
        if formula.op == "==" or t.match_measurable(formula) is not None:
            yield Rule(hypothesis, path, formula)
        elif formula.op in ("all", "forall"):
            symbol = Symbol(f"#pattern{len(path)}", formula.data or t.INT)
            yield from iter_rules(t.instantiate_body(formula.args[-1], t.make_variable(symbol)), (*path, symbol))
        elif formula.op in ("and", "or"):
            for index, operand in list(enumerate(formula.args))[0 if formula.op == "and" else -1 :]:
                yield from iter_rules(operand, (*path, index))

    return list(iter_rules(hypothesis, ()))
