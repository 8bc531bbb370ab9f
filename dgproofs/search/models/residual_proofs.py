"""Prove a witness's residual formulas: remove their quantifiers, guided by samples, and call the tableau prover."""

from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import combinations, count, islice, product
from math import inf
from random import Random

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Field
from dgproofs.kernel.models.residuals import list_quantified_sorts
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau_prover import refute_branch

_PROOF_TIME_FRACTION = 0.4  # of the remaining time, for one quantifier-free case that no sample satisfies
_SAMPLE_COUNT = 80
_MAX_INSTANCE_CANDIDATES = 400
_MAX_INSTANTIATION_ROUNDS = 3
_SMALL_VALUES = tuple(map(fmpq, (0, 1, -1, 2, -2))) + tuple(fmpq(p, q) for q in (2, 4, 8) for p in (1, -1, 3, -3))


class _NoProof(Exception):
    pass


def prove_residual(formula: Term, reserved_names: Container[str], deadline: Deadline) -> s.Proof | None:
    """Return a refutation of the negation of `formula`, a closed formula of real arithmetic, or None."""
    names = (name for i in count(1) if (name := f"r{i}") not in reserved_names)
    with suppress(_NoProof, SearchTimeout, BadInput):
        return _refute_formulas([t.negate_formula(formula)], names, deadline, 0)
    return None


def _refute_formulas(formulas: list[Term], names: Iterator[str], deadline: Deadline, round_count: int) -> s.Proof:
    deadline.raise_if_expired()
    conjuncts = list(dict.fromkeys(part for formula in formulas for part in t.list_conjuncts(formula)))
    quantified = [part for part in conjuncts if list_quantified_sorts(part)]
    ground = [part for part in conjuncts if part not in quantified]
    for part in sorted(quantified, key=lambda part: part.op != "exists"):
        others = [other for other in conjuncts if other is not part]
        if part.op == "exists":
            step = s.Obtain(part, next(names))
            return (step, *_refute_formulas([*others, build_conclusion(step, {})], names, deadline, round_count))
        if part.op == "or":
            cases = [_refute_formulas([*others, case], names, deadline, round_count) for case in part.args]
            return (s.Cases(part, tuple(cases)),)
    universals = [part for part in quantified if part.op == "forall"]
    symbols = sorted({symbol for part in conjuncts for symbol in part.symbols})
    models = [model for model in _iter_sample_models(symbols) if all(_is_true(model, part) for part in ground)]
    if not models:
        return _refute_ground_formulas(ground, deadline)
    if not universals or round_count == _MAX_INSTANTIATION_ROUNDS:
        raise _NoProof
    return _refute_by_instances(ground, universals, symbols, models, names, deadline, round_count)


def _refute_by_instances(
    ground: list[Term], universals: list[Term], symbols: list[Symbol], models: list[Model], names: Iterator[str],
    deadline: Deadline, round_count: int,
) -> s.Proof:  # fmt: skip
    """Choose instances of `universals` greedily, until one is false in each of `models`."""
    steps: list[s.Step] = []
    candidates = [chain for universal in universals for chain in _iter_instance_chains(universal, symbols)]
    instances = []
    for chain, instance in candidates:
        deadline.raise_if_expired()
        if list_quantified_sorts(instance):
            with suppress(_NoProof):
                return (*chain, *_refute_formulas([*ground, instance], names, deadline, round_count + 1))
        elif refuted := {model for model in models if _is_true(model, t.negate_formula(instance))}:
            instances.append((chain, instance, refuted))
            if len(refuted) == len(models):
                break
    remaining = set(models)
    while remaining:
        chain, instance, refuted = max(instances, key=lambda row: len(row[2] & remaining), default=((), t.TRUE, set()))
        if not refuted & remaining:
            raise _NoProof
        steps, ground, remaining = [*steps, *chain], [*ground, instance], remaining - refuted
    return (*steps, *_refute_ground_formulas(ground, deadline))


def _iter_instance_chains(universal: Term, symbols: list[Symbol]) -> Iterator[tuple[tuple[s.Step, ...], Term]]:
    """Yield the steps that instantiate the leading quantifiers of `universal` at simple terms, with their result."""
    depth, body = 0, universal
    while body.op == "forall":
        depth, body = depth + 1, body.args[0]
    variables = [t.make_variable(symbol) for symbol in symbols]
    literals = [part.data for part in t.list_subterms(body) if part.op == "num"]
    half = t.make_number(fmpq(1, 2))
    terms = [*variables, *[t.make_product(t.make_number(c), x) for x in variables for c in (fmpq(1, 2), -1, 2)]]
    terms += [t.make_sum(x, t.make_number(c)) for x in variables for c in (1, -1)]
    terms += [t.make_product(half, t.make_sum(x, y)) for x, y in combinations(variables, 2)]
    terms += map(
        t.make_number, [*_SMALL_VALUES, *literals, *[c * x for x in literals for c in (-1, 2, fmpq(1, 2))], 64, -64]
    )
    terms = list(dict.fromkeys(terms))
    # Tuples in the order of their last candidate, so that the limit leaves those of the simplest terms.
    tuples = (ids for n in range(len(terms)) for ids in product(range(n + 1), repeat=depth) if n in ids)
    for ids in islice(tuples, _MAX_INSTANCE_CANDIDATES):
        steps, formula = [], universal
        with suppress(Rejected):  # a real cannot instantiate a quantifier over integers
            for i in ids:
                steps.append(s.Instance(formula, terms[i]))
                formula = build_conclusion(steps[-1], {})
            yield tuple(steps), formula


def _iter_sample_models(symbols: list[Symbol]) -> Iterator[Model]:
    generator = Random(0)
    for i in range(_SAMPLE_COUNT if symbols else 1):
        scale = fmpq(10) ** generator.randint(-3, 4) if i % 2 else fmpq(1)
        values = {
            symbol: scale * generator.choice(_SMALL_VALUES) + (generator.choice(_SMALL_VALUES) if i % 4 == 3 else 0)
            for symbol in symbols
        }
        values |= {symbol: fmpq(values[symbol].floor()) for symbol in symbols if symbol.sort == t.INT}
        yield Model(Field(), 0, lambda symbol, _, values=values: values[symbol], {})  # type: ignore[misc]


def _is_true(model: Model, formula: Term) -> bool:
    with suppress(Rejected, BadInput):
        return model.evaluate_term(formula) is True
    return False


def _refute_ground_formulas(formulas: list[Term], deadline: Deadline) -> s.Proof:
    conjunction = t.make_term("and", formulas)
    names = {symbol.name for symbol in conjunction.symbols}
    branch = Branch(Ring(work_limit=inf), {}, names).assume_formula(conjunction, is_goal=True)
    process_formula_queue(branch)
    if not refute_branch(branch, deadline.take_fraction(_PROOF_TIME_FRACTION)):
        raise _NoProof
    return branch.extract_refutation().proof
