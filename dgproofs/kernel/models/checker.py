"""Check a witness: values for a statement's symbols under which every hypothesis is defined and true."""

from dataclasses import dataclass, replace

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import Rejected, require_true
from dgproofs.kernel.json_reader import require_list, require_table
from dgproofs.kernel.models.assignments import Assignment
from dgproofs.kernel.models.interpretations import SampledMap
from dgproofs.kernel.models.residuals import PartialEvaluator, list_quantified_sorts
from dgproofs.kernel.models.sampled_maps import compute_pair_coefficients, find_quantified_map, satisfies_inequality
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.proofs.deserialization import Decoder
from dgproofs.kernel.proofs.rules import Proof
from dgproofs.kernel.syntax.definedness import ConditionCollector, build_domain_conditions
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

HYPOTHESIS_PROOFS, TARGET_PROOFS = "residuals", "target_residuals"  # the keys under "proofs"


@dataclass(frozen=True)
class Residual:
    """`formula` is what remains of `source`, or of one of its domain conditions, at the values of a witness."""

    source: Term
    formula: Term
    proof: Proof = ()  # refutes the negation of `formula`


def list_residuals(assignment: Assignment, target: Term | None) -> dict[str, list[Residual]]:
    """Evaluate the hypotheses in their order and then `target`, and return what remains to be proved, by key."""
    statement = assignment.statement
    hypotheses = [h for i, h in enumerate(statement.hypotheses) if i not in statement.recursion]
    interpolated_maps: set[Symbol] = set()
    residuals = {HYPOTHESIS_PROOFS: [r for h in hypotheses for r in _reduce_formula(assignment, h, interpolated_maps)]}
    return residuals | ({} if target is None else {TARGET_PROOFS: _reduce_formula(assignment, target, None)})


def _interpolate_map(assignment: Assignment, hypothesis: Term, interpolated_maps: set[Symbol]) -> Term:
    """Decide `hypothesis` if it is the first to quantify over the argument of a map that is given as data."""
    symbol = find_quantified_map(hypothesis)
    if symbol is None or symbol in interpolated_maps or symbol in assignment.statement.definitions:
        return hypothesis
    if not isinstance(samples := assignment.get_entry(symbol, ()), SampledMap):
        return hypothesis
    interpolated_maps.add(symbol)
    coefficients = compute_pair_coefficients(hypothesis, symbol, assignment.model)
    return t.TRUE if satisfies_inequality(samples, *coefficients) else t.FALSE


def _reduce_formula(assignment: Assignment, formula: Term, interpolated_maps: set[Symbol] | None) -> list[Residual]:
    """Return the residuals of a hypothesis, or of the target if `interpolated_maps` is None."""
    model, statement = assignment.model, assignment.statement
    if not (sorts := list_quantified_sorts(formula)):
        reduced = [t.TRUE if model.evaluate_term(formula) is True else t.FALSE]
    else:
        require_true(model.dimension > 0 or t.VECTOR not in sorts, "a quantifier over vectors needs dimension >= 1")
        evaluator, collector = PartialEvaluator(model), ConditionCollector(build_domain_conditions)
        body = formula if interpolated_maps is None else _interpolate_map(assignment, formula, interpolated_maps)
        reduced = [evaluator.expand_term(part) for part in (body, *collector.collect_conditions(formula))]
        reduced += collector.collect_conditions(reduced[0])  # those of the maps' bodies
    conjuncts = dict.fromkeys(conjunct for part in reduced for conjunct in t.list_conjuncts(part))
    if t.FALSE in conjuncts:
        raise Rejected(
            "counterexample: the goal holds at the witness; expected it to be false"
            if interpolated_maps is None
            else f"the witness does not satisfy `{statement.format_term(formula, 80)}`"
        )
    return [Residual(formula, conjunct) for conjunct in conjuncts]


class Witness(Assignment):
    """An assignment that satisfies the hypotheses and `target`, by evaluation and by the proofs of its residuals."""

    def __init__(self, statement: Statement, serialized: object, target: Term | None = None) -> None:
        super().__init__(statement, serialized)
        keys = ("terms", HYPOTHESIS_PROOFS, TARGET_PROOFS)
        table = require_table(self.serialized.get("proofs", {}), "the proofs of a witness", (), keys)
        decoder, proof_checker = Decoder(table.get("terms", [])), ProofChecker(statement, {})
        self.residuals: list[Residual] = []
        for key, residuals in list_residuals(self, target).items():
            proofs = require_list(table.get(key, []), key)
            require_true(
                len(proofs) == len(residuals), f'the witness needs {len(residuals)} "{key}" proofs, not {len(proofs)}'
            )
            for residual, proof in zip(residuals, map(decoder.decode_proof, proofs), strict=True):
                proof_checker.check_refutation([t.negate_formula(residual.formula)], proof)
                self.residuals.append(replace(residual, proof=proof))
        self.facts = proof_checker.facts
